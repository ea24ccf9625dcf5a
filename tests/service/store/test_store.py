import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from isopleth.algorithms.core.discovery import modules_of
from isopleth.service.context import Service
from isopleth.service.settings import Settings
from isopleth.service.store import blobs as stored
from isopleth.service.store import sqlite_file
from isopleth.service.store.codec import Encoded
from isopleth.service.store.database import after_commit, lock
from isopleth.service.store.migrate import is_migrated
from isopleth.service.store.relations import core, metadata
from isopleth.workers.sweeper import sweep_once
from tests.support.blobs import blob_records
from tests.support.calls import problem
from tests.support.service import environment


def rows_in(api, table):
    with api.service.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def put_nothing(database):
    with database.write() as connection:
        stored.put(connection, "owner", "name", Encoded({}))


def test_migrating_twice_at_once_gives_the_declared_schema(backend):
    modules_of("isopleth.service.store.relations")
    with closing(Service(Settings(**backend))) as service:
        assert not is_migrated(service.database)
    command = [sys.executable, "-m", "isopleth", "migrate"]
    runs = [subprocess.Popen(command, env=environment(**backend)) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    with closing(Service(Settings(**backend))) as service, service.database.read() as connection:
        assert is_migrated(service.database)
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_failed_transaction_leaves_nothing_and_tells_nobody(each_api):
    told = []
    with pytest.raises(ZeroDivisionError), each_api.service.database.write() as connection:
        stored.put(connection, "owner", "name", Encoded({}))
        after_commit(connection, lambda: told.append(True))
        raise ZeroDivisionError
    assert (rows_in(each_api, core.blobs), told) == (0, [])


def test_a_lock_serialises_writers(each_api):
    def append(_):
        with each_api.service.database.write() as connection:
            lock(connection, "log")
            last = connection.scalar(select(func.count()).select_from(core.blobs))
            stored.put(connection, "log", str(last), Encoded({}))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(30)))
    assert rows_in(each_api, core.blobs) == 30


@pytest.mark.parametrize("checkpoint", ["reclaim", "empty_log"])
def test_no_checkpoint_meets_a_write(make_api, checkpoint):
    one, other = (make_api(worker=False).service.database for _ in range(2))
    with ThreadPoolExecutor() as pool:
        with sqlite_file.turn(one.file):
            pending = [pool.submit(getattr(other, checkpoint)), pool.submit(put_nothing, one)]
            assert not wait(pending, timeout=0.3).done
        assert [each.result() for each in pending] == [None, None]


def test_writes_go_on_while_emptying_the_log_waits_for_a_reader(make_api):
    database = make_api(worker=False).service.database
    with ThreadPoolExecutor() as pool:
        with closing(sqlite3.connect(database.file)) as backup:
            backup.executescript("BEGIN; SELECT * FROM jobs")
            emptying = pool.submit(database.empty_log)
            assert not wait([emptying], timeout=0.2).done
            pool.submit(put_nothing, database).result(timeout=10)
        emptying.result()
    assert not Path(f"{database.file}-wal").stat().st_size


def test_deleting_frees_the_space(api):
    def size():
        return sum(path.stat().st_size for path in Path(api.service.settings.data_dir).glob("*.db*"))

    dataset = api.upload(pa.table({"x": np.random.default_rng(0).random(5_000_000)}))
    assert size() > 40e6
    api.ok("DELETE", f"/v1/datasets/{dataset}")
    assert size() < 2e6


def test_deleting_a_model_leaves_nothing_of_it_or_its_inline_records(each_api):
    model = each_api.fit(records=blob_records())
    assert each_api.get("/v1/datasets").json()["items"] == []
    each_api.ok("DELETE", f"/v1/models/{model['id']}")
    assert [rows_in(each_api, table) for table in (core.blobs, core.datasets, core.models, core.jobs)] == [
        0
    ] * 4


def test_what_has_expired_goes_but_a_dataset_stays_while_it_is_used(make_api, backend):
    api = make_api(**backend, expire_after=0.001)
    unused, used, lasting = (
        api.upload(blob_records()),
        api.upload(blob_records()),
        api.upload(blob_records(), expire_after=3600),
    )
    brief, kept = api.fit(dataset=used), api.fit(dataset=used, expire_after=3600)
    sweep_once(api.service)
    problem(api.get(f"/v1/models/{brief['id']}"), 404)
    problem(api.get(f"/v1/datasets/{unused}"), 404)
    assert [dataset["id"] for dataset in api.get("/v1/datasets").json()["items"]] == [used, lasting]
    api.ok("DELETE", f"/v1/models/{kept['id']}")
    sweep_once(api.service)
    problem(api.get(f"/v1/datasets/{used}"), 404)


def test_nothing_expires_by_default(api):
    model = api.fit(dataset=api.upload(blob_records()))
    assert model["expires_at"] is api.get(f"/v1/datasets/{model['dataset']}").json()["expires_at"] is None
