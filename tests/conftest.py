"""Services to test against. They are imported only when asked for, so the engine's tests do without them."""

from contextlib import ExitStack
from itertools import count

import pytest
from threadpoolctl import threadpool_limits

from tests.support.installed import not_installed


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Tests run side by side, where BLAS's threads spin against each other. Real services keep theirs."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def servers():
    """A real PostgreSQL and Redis."""
    from tests.support.servers import Postgres, Redis, missing_servers

    if missing := missing_servers():
        not_installed(" and ".join(missing))
    with Postgres(fsync=False) as postgres, Redis() as redis:
        yield postgres, redis


@pytest.fixture(params=["embedded", "production"])
def backend(request, tmp_path):
    """The settings of an empty store. A test that uses it runs on SQLite, and on PostgreSQL with Redis."""
    if request.param == "embedded":
        return {"data_dir": str(tmp_path / "data")}
    return request.getfixturevalue("production")


@pytest.fixture
def make_api(tmp_path):
    """`make_api(worker=True, **settings)`. Two calls are like two processes on one store."""
    from tests.support.in_process import InProcess

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            InProcess(**{"data_dir": str(tmp_path / "data"), **options})
        )


@pytest.fixture
def api(make_api):
    """A fresh embedded service in this process, with a worker."""
    return make_api()


@pytest.fixture
def each_api(make_api, backend):
    """The same, on each backend in turn."""
    return make_api(**backend)


@pytest.fixture(scope="session")
def live():
    """A real `isopleth serve` at `live.url`, which the whole run shares."""
    from tests.support.service import running_service

    with running_service() as service:
        yield service


@pytest.fixture
def client(live):
    from isopleth import Client

    with Client(live.url) as client:
        yield client


@pytest.fixture
def production(servers):
    postgres, redis = servers
    return {"database_url": postgres.new_database(), "broker_url": redis.new_database()}


@pytest.fixture
def launch(tmp_path):
    """`launch("worker", **settings)` starts a real process in a folder of its own; `.ready()` waits."""
    from tests.support.awkward import PROGRAM
    from tests.support.service import Role

    numbers = count()
    with ExitStack() as stack:

        def start(command, **settings):
            folder = tmp_path / f"{command}-{next(numbers)}"
            role = Role(command, folder, PROGRAM, **{"api_processes": 1, **settings}).start()
            stack.callback(role.kill)
            return role

        yield start


@pytest.fixture
def two_blobs():
    """A frame of forty points around (0, 0), then twenty around (9, 9)."""
    import numpy as np
    import pandas as pd

    points = np.random.default_rng(0).normal(scale=0.3, size=(60, 2))
    points[40:] += 9
    return pd.DataFrame(points, columns=["x", "y"], index=pd.Index([f"p{n}" for n in range(60)], name="id"))
