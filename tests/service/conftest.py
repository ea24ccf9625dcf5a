from contextlib import ExitStack
from itertools import count

import pytest

from benchmarks.service import Role
from tests.service.awkward import PROGRAM


@pytest.fixture
def production(servers):
    postgres, redis = servers
    return {"database_url": postgres.new_database(), "broker_url": redis.new_database()}


@pytest.fixture
def launch(tmp_path):
    """`launch("worker", **settings)` starts a real process in a folder of its own; `.ready()` waits."""
    numbers = count()
    with ExitStack() as stack:

        def start(command, **settings):
            folder = tmp_path / f"{command}-{next(numbers)}"
            role = Role(command, folder, PROGRAM, **{"api_processes": 1, **settings}).start()
            stack.callback(role.kill)
            return role

        yield start
