import time
from types import SimpleNamespace

import pytest

from tests.support.prometheus import StandIn, answering


@pytest.fixture
def source():
    """A stand-in for Prometheus, at `source.url`."""
    with answering(stand_in := StandIn()) as address:
        stand_in.url = f"http://{address}"
        yield stand_in


@pytest.fixture
def clock(monkeypatch):
    """It stands at `clock.now`, 40 seconds after the whole minute `clock.start`, until a test moves it."""
    start = time.time() // 86_400 * 86_400 + 3600
    clock = SimpleNamespace(start=start, now=start + 40)
    monkeypatch.setattr(time, "time", lambda: clock.now)
    return clock
