"""What an operator can set. Each field is read from the environment variable `ISOPLETH_<NAME>`."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import declared, option, parse
from isopleth.algorithms.core.request import DEFAULT_SENTENCE_MODEL

URL = re.compile(r"https?://([^\s/?#@]+@)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[^\s?#]*)?")
HEADER = re.compile(r"[\w-]+: *[ -~]+", re.ASCII)


@dataclass(frozen=True, repr=False)
class Settings:
    data_dir: str = option("The folder of the embedded database and queue.", "isopleth-data")
    database_url: str = option("A PostgreSQL URL, in place of the embedded database.", "")
    broker_url: str = option("A Redis URL, in place of the embedded queue.", "")
    api_keys: tuple[str, ...] = option("Operators' keys, separated by commas.", ())
    api_processes: int | None = option(
        "API processes; up to 4, by cores and memory, if unset.", None, minimum=1
    )
    api_memory_mb: int | None = option(
        "Memory per API process; a share of the machine's if unset.", None, minimum=256
    )
    call_seconds: float = option("The time that a call may work in an API process.", 300.0, above=0)
    small_jobs: int = option("Small jobs that a worker runs at once.", 1, minimum=0)
    large_jobs: int = option("Large jobs that a worker runs at once.", 1, minimum=0)
    job_threads: int | None = option("Threads per job; one per core if unset.", None, minimum=1)
    job_memory_mb: int | None = option("Memory per job; 75% of the machine's if unset.", None, minimum=1)
    job_seconds: float = option("The time that a job may take.", 21600.0, above=0)
    max_fit_hours: float = option("A fit estimated to take longer on two cores is refused.", 6.0, above=0)
    small_job_seconds: float = option(
        "After this long a small job starts again as a large one.", 10.0, above=0
    )
    job_attempts: int = option("How often a job whose worker died is started.", 5, minimum=1)
    lease_seconds: float = option("How long a silent worker keeps its job.", 15.0, minimum=1)
    drain_seconds: float = option("How long work in hand may go on after SIGTERM.", 20.0, minimum=0)
    max_queued: int = option("Jobs that one team may have waiting.", 1000, minimum=1)
    max_waits: int = option("Callers that one API process holds under `Prefer: wait`.", 64, minimum=1)
    cache_mb: int = option("Memory per API process for loaded models, feeds and monitors.", 2048, minimum=1)
    embedding_models: tuple[str, ...] = option(
        "The hub names or folders that `semantic` may use, separated by commas. The first is its default.",
        (DEFAULT_SENTENCE_MODEL,),
    )
    expire_after: float | None = option(
        "Seconds after which models and datasets go, unless the call says otherwise; never if unset.",
        None,
        above=0,
        maximum=1e10,
    )
    prometheus_url: str = option("The Prometheus that monitors query, with any `user:password@`.", "")
    prometheus_headers: tuple[str, ...] = option(
        "Headers for it, such as `Authorization: Bearer TOKEN`, separated by commas.", ()
    )
    prometheus_teams: tuple[str, ...] = option("The teams that may query it, or `*` for all.", ("default",))
    public_url: str = option("The service's address in the links of pages; that of the scrape if unset.", "")
    metrics_bands: int = option(
        "Values of one monitor that /metrics gives with their bands.", 5000, minimum=0
    )

    def __post_init__(self) -> None:
        """No error quotes a URL or a header, since it may hold a password."""
        for name in ("prometheus_url", "public_url"):
            if (url := getattr(self, name)) and not URL.fullmatch(url):
                raise InputError("It must have the form https://host:port/path.", field=name)
        if not all(map(HEADER.fullmatch, self.prometheus_headers)):
            raise InputError("Each must have the form `Name: value`.", field="prometheus_headers")

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        texts = {name: environment.get(variable(name), "").strip() for name in declared(Settings)}
        try:
            return parse(
                cls,
                {name: typed(declared(Settings)[name].kinds, text) for name, text in texts.items() if text},
            )
        except InputError as error:
            raise InputError(f"{variable(error.field or '')}: {error.detail}") from None


def variable(name: str) -> str:
    return f"ISOPLETH_{name.upper()}"


def typed(kinds: Collection[Any], text: str) -> Any:
    """An option's value from a variable, a query string or a command line. What does not fit stays text."""
    if tuple[str, ...] in kinds:
        return tuple(item.strip() for item in text.split(",") if item.strip())
    if bool in kinds and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if int in kinds or float in kinds:
        for number in (int, float):
            with suppress(ValueError):
                return number(text)
    return text
