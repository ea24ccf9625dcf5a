"""What every operation works with."""

import math
import time
from dataclasses import dataclass, field
from threading import BoundedSemaphore
from typing import Any
from weakref import WeakValueDictionary

from isopleth.algorithms.core.machine import usable_cores, usable_memory
from isopleth.algorithms.core.progress import Progress
from isopleth.service.admission import Budget, ProcessMemory
from isopleth.service.broker import Broker
from isopleth.service.cache import Cache, Recent
from isopleth.service.settings import Settings
from isopleth.service.store.database import Database
from isopleth.service.turns import Turns

DEFAULT_TEAM = "default"


class Service:
    """The settings, connections and caches of one process."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.broker = Broker(settings)
        self.cores = usable_cores()
        memory = ProcessMemory((settings.api_memory_mb or 0) << 20 or usable_memory())
        self.cache = Cache(min(settings.cache_mb << 20, max(memory.capacity() // 2, 1)))
        self.memory = Budget(memory, self.cache)
        self.datasets_in_use: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self.recent = Recent()
        self.turns = Turns()
        # Whether callers are known to need an API key.
        self.locked = bool(settings.api_keys)
        self.waits = BoundedSemaphore(settings.max_waits)
        self._drain_ends = math.inf

    def stop(self, *, at_once: bool = False) -> None:
        """Take no more work, and give what is in hand its time to end. Safe in a signal handler."""
        seconds = 0 if at_once else self.settings.drain_seconds
        self._drain_ends = min(self._drain_ends, time.monotonic() + seconds)

    @property
    def stopping(self) -> bool:
        return self._drain_ends < math.inf

    @property
    def drained(self) -> bool:
        return time.monotonic() >= self._drain_ends

    def close(self) -> None:
        self.broker.celery.close()
        self.database.close()


@dataclass(frozen=True)
class Caller:
    """A team's view of the service. Whatever is stored carries its team, and is looked up by it."""

    service: Service
    team: str = DEFAULT_TEAM
    # In a call over HTTP, it raises once the caller has gone or the time is up. Hand it to long work.
    progress: Progress = field(default_factory=Progress)

    @property
    def database(self) -> Database:
        return self.service.database
