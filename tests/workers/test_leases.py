"""Each way in which a message or a worker can be lost or doubled, step by step."""

import pytest
from sqlalchemy import update

from isopleth.service.store.relations.core import jobs
from isopleth.workers.attempt import run_job
from isopleth.workers.leases import Lease, LeaseLost
from isopleth.workers.sweeper import sweep_once
from tests.support.calls import read, submit


@pytest.fixture
def idle(make_api, backend):
    return make_api(**backend, worker=False, job_attempts=2)


def age(api):
    """As if ten minutes had passed."""
    earlier = {name: jobs.c[name] - 600 for name in ("lease_ends_at", "delivered_at")}
    with api.service.database.write() as connection:
        connection.execute(update(jobs).values(earlier))


def test_a_job_is_claimed_once(idle):
    job = submit(idle)
    assert Lease.claim(idle.service, job, "large") is None
    assert Lease.claim(idle.service, job, "small")
    assert Lease.claim(idle.service, job, "small") is None


def test_a_second_delivery_changes_nothing(idle):
    job = submit(idle)
    run_job(idle.service, job, "small", may_exit=False)
    first = read(idle, job)
    run_job(idle.service, job, "small", may_exit=False)
    assert first["status"] == "succeeded"
    assert read(idle, job) == first


def test_only_the_holder_of_the_lease_can_end_a_job(idle):
    job = submit(idle)
    slow = Lease.claim(idle.service, job, "small")
    age(idle)
    successor = Lease.claim(idle.service, job, "small")
    assert not slow.renew(0.5)
    with pytest.raises(LeaseLost):
        slow.succeed(lambda _: None)
    slow.fail({"code": "late"})
    assert successor.renew(0.25)
    assert [read(idle, job)[name] for name in ("status", "progress")] == ["running", 0.25]


def test_a_job_that_the_broker_never_took_is_delivered_but_a_waiting_one_is_not_repeated(idle, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(idle.service.broker, "send", lambda *_: 1 / 0)
        submit(idle)
    depths = [idle.service.broker.depth("small")]
    for _ in range(2):
        age(idle)
        sweep_once(idle.service)
        depths.append(idle.service.broker.depth("small"))
    assert depths == [0, 1, 1]


def test_a_job_that_was_lost_in_a_queue_that_never_empties_is_delivered(idle, monkeypatch):
    submit(idle)
    with monkeypatch.context() as outage:
        outage.setattr(idle.service.broker, "send", lambda *_: None)
        submit(idle)
    sweep_once(idle.service)
    assert idle.service.broker.depth("small") == 1
    age(idle)
    sweep_once(idle.service)
    assert idle.service.broker.depth("small") == 3


def test_a_job_whose_workers_keep_dying_is_given_up(idle):
    # Prometheus sees no increase in a counter that first appears at 1.
    counter = 'isopleth_jobs_ended_total{code="worker_lost",kind="fit",status="failed"}'
    assert f"{counter} 0" in idle.get("/metrics").text
    job = submit(idle)
    for _ in range(2):
        assert Lease.claim(idle.service, job, "small")
        age(idle)
        sweep_once(idle.service)
    assert read(idle, job)["error"]["code"] == "worker_lost"
    assert f"{counter} 1" in idle.get("/metrics").text
