"""The stored datasets and models that this process holds in memory."""

from collections.abc import Callable
from typing import Literal, TypeVar

from isopleth.service.context import Service
from isopleth.service.store import dataset_rows, model_rows

T = TypeVar("T")
Kind = Literal["datasets", "models"]
EXISTING = {"datasets": dataset_rows.existing, "models": model_rows.existing}
# Added to the size of each, for the objects around its arrays.
OVERHEAD_BYTES = 1 << 20


def loaded(service: Service, kind: Kind, row_id: str, load: Callable[[], tuple[T, int]]) -> T:
    """From the cache, or else from `load`, which gives the object and the memory that it will take.

    The caller has made sure that the row exists and is its team's.
    """
    if (found := service.cache.peek((kind, row_id))) is not None:
        return found
    service.recent.get(("deleted", kind), lambda: _unload_deleted(service, kind))
    value, size = load()
    return service.cache.get((kind, row_id), lambda: value, OVERHEAD_BYTES + size)


def unload(service: Service, kind: Kind, row_id: str) -> None:
    service.cache.drop((kind, row_id))


def _unload_deleted(service: Service, kind: Kind) -> None:
    """Those that another process deleted would otherwise stay until the cache is full."""
    if not (held := {key[1] for key in service.cache.listed() if key[0] == kind}):
        return
    with service.database.read() as connection:
        stored = EXISTING[kind](connection, held)
    for row_id in held - stored:
        unload(service, kind, row_id)
