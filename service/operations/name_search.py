"""Finding what is stored by part of its name."""

from dataclasses import dataclass

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option

MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class NameSearch:
    search: str | None = option("Only those with this text in their name, in any case.", None)

    def __post_init__(self) -> None:
        if len(self.search or "") > MAX_NAME_LENGTH:
            raise InputError(f"search has at most {MAX_NAME_LENGTH} characters.", field="search")
