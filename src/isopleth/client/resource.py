"""What datasets, models, aliases, feeds and monitors have in common."""

from typing import Any, ClassVar, Self

from isopleth.algorithms.core.state import Json
from isopleth.client.transport import Transport, segment


class Resource:
    """Something that the service stores.

    `info` is the service's description of it, as last read. `resource["key"]` is `resource.info["key"]`.
    """

    collection: ClassVar[str]
    key: ClassVar[str]

    def __init__(self, transport: Transport, info: Json) -> None:
        self._transport = transport
        self.info = info
        # The id or name that the caller gave. For a model it may be `@name`, and then follows the alias.
        self.reference: str = info[self.key]
        self.path = f"{self.collection}/{segment(self.reference)}"

    @classmethod
    def _get(cls, transport: Transport, name: str) -> Self:
        return cls(transport, {cls.key: name}).refresh()

    @classmethod
    def _all(cls, transport: Transport, limit: int | None = None, **filters: Any) -> list[Self]:
        return [cls(transport, info) for info in transport.items(cls.collection, filters, limit)]

    def __getitem__(self, key: str) -> Any:
        return self.info[key]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.reference!r})"

    def refresh(self) -> Self:
        """Read `info` from the service again."""
        self.info = self._transport.json("GET", self.path)
        return self

    def delete(self) -> None:
        """Delete it from the service."""
        self._transport.send("DELETE", self.path)
