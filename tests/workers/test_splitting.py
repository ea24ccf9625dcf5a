"""One fit on many workers, step by step: the test plays the other workers when shares are queued."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from sqlalchemy import exc, func, select, update

from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.sentence_model import SentenceModel
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.tables.columns import vector_column
from isopleth.service.broker import queue_name
from isopleth.service.store.relations.core import blobs, jobs
from isopleth.service.store.shares import HEAD_START, Share
from isopleth.workers import attempt, helper, splitter
from isopleth.workers.attempt import run_job
from isopleth.workers.leases import Lease
from isopleth.workers.offers import Offers
from isopleth.workers.sweeper import sweep_once
from tests.support.calls import problem, read, submit
from tests.support.sentences import topic_texts, write_model
from tests.support.servers import eventually
from tests.support.splitting import ALWAYS, leftovers, stored_model

VECTORS = pa.table({"x": vector_column(np.random.default_rng(0).normal(size=(640, 30)))})
BODY = {"distance": "euclidean", "params": {"min_samples": 5}}


class Died(BaseException):
    """As a kill, it leaves the worker no time to tidy up."""


class Scene:
    """A fit's worker, and another. `on_queue(shares)` runs whenever the first has queued some.

    To save time, no task is split after the first round, unless `splits_all` is set.
    """

    splits_all = False
    _expected = None

    def __init__(self, make_api, monkeypatch, **settings):
        self.make_api = lambda: make_api(**{"worker": False, "job_threads": 1, **settings})
        self.api, self.other = self.make_api(), self.make_api()
        self.on_queue, self.queued = lambda _: None, []
        queue, share = Offers.queue, splitter.Splitter.__call__

        def share_the_first(sharer, task, progress):
            if self.splits_all or not getattr(sharer, "is_past_a_round", False):
                sharer.is_past_a_round = task.kind == "round"
                share(sharer, task, progress)
            else:
                progress.map(task.run, task.chunks)

        def queue_and_tell(offers, new):
            queue(offers, new)
            self.queued.append(new)
            self.on_queue(new)

        monkeypatch.setattr(Offers, "queue", queue_and_tell)
        monkeypatch.setattr(splitter.Splitter, "__call__", share_the_first)
        monkeypatch.setattr(attempt, "DECLINED_SECONDS", 0)
        monkeypatch.setattr(helper, "IDLE_CHECK_SECONDS", 0.02)
        for change in ALWAYS:
            monkeypatch.setattr(*change)

    def submit(self, table=VECTORS, body=BODY):
        self.model = submit(self.api, dataset=self.api.upload(table), **body)

    def run(self):
        run_job(self.api.service, self.model, "large", may_exit=False)
        return read(self.api, self.model)["status"]

    def fit(self, on_queue, *data):
        self.on_queue, self.queued = on_queue, []
        self.submit(*data)
        assert self.run() == "succeeded"
        assert leftovers(self.api.service.database) == []
        return stored_model(self.api.service.database, self.model)

    def unsplit(self, *data):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(splitter, "LONG_SECONDS", 1e9)
            return self.fit(lambda _: pytest.fail("It was split."), *data)

    def expected(self):
        """The unsplit model of the usual fit, which is made once for all tests."""
        Scene._expected = Scene._expected or self.unsplit()
        return Scene._expected

    def help(self, shares, worker=None):
        for share in shares:
            run_job((worker or self.other).service, share.name, "large", may_exit=False)

    def shares_done(self):
        line = 'isopleth_jobs_ended_total{code="",kind="share",status="succeeded"} '
        return int(float(self.api.get("/metrics").text.partition(line)[2].partition("\n")[0] or 0))

    def age(self):
        with self.api.service.database.write() as connection:
            connection.execute(update(jobs).values(lease_ends_at=jobs.c.lease_ends_at - 600))


@pytest.fixture
def scene(make_api, monkeypatch, backend):
    return Scene(make_api, monkeypatch, **backend)


@pytest.fixture
def embedded_scene(make_api, monkeypatch, tmp_path):
    return Scene(make_api, monkeypatch, embedding_models=(write_model(tmp_path / "model"),), max_queued=2)


@pytest.fixture
def searched(monkeypatch):
    """The chunks of the neighbour searches that run in this process."""
    chunks, make = [], Space.nearest_task

    def counting(*arguments, **more):
        task = make(*arguments, **more)
        return replace(task, run=lambda span: chunks.append(span) or task.run(span))

    monkeypatch.setattr(Space, "nearest_task", counting)
    monkeypatch.setitem(helper.TASKS, "nearest", counting)
    return chunks


def test_the_model_is_the_same_whoever_does_which_share_and_none_is_done_twice(scene, searched):
    expected, third = scene.unsplit(), scene.make_api()
    chunks = sorted(searched)
    for on_queue, by_others, splits_all in [
        (lambda _: None, lambda count: 0, False),
        (lambda new: scene.help(new[::2]), lambda count: (count + 1) // 2, True),
        (lambda new: (scene.help(new[:2:-1]), scene.help(new, third)), lambda count: count, False),
    ]:
        before, scene.splits_all = scene.shares_done(), splits_all
        searched.clear()
        assert scene.fit(on_queue) == expected
        assert len(scene.queued) > 1
        assert scene.shares_done() - before == sum(by_others(len(new)) for new in scene.queued)
        assert sorted(searched) == chunks
    eventually(lambda: helper.helper_of(third.service)._loaded is None, 10, "the index to be dropped")


def test_threads_and_workers_together_change_nothing(make_api, monkeypatch):
    scene = Scene(make_api, monkeypatch, job_threads=3)
    monkeypatch.setattr("isopleth.algorithms.neighbors.index.CHUNKS", 40)
    assert scene.fit(lambda new: scene.help(new[1::2])) == scene.unsplit()
    assert scene.shares_done() > 0


def test_a_share_whose_worker_is_silent_is_not_waited_for(scene):
    def claim_one(new):
        assert Lease.claim(scene.other.service, new[1].name, "shares")
        scene.help(new)

    assert scene.fit(claim_one) == scene.expected()


def test_a_share_whose_worker_died_goes_to_another(embedded_scene):
    scene = embedded_scene

    def die_and_recover(new):
        assert Lease.claim(scene.other.service, new[0].name, "shares")
        scene.age()
        scene.help(new[:1])

    assert scene.fit(die_and_recover) == scene.expected()
    assert scene.shares_done() > 0


def test_a_share_that_is_run_twice_by_one_worker_gives_the_same(embedded_scene):
    scene = embedded_scene

    def twice(new):
        other_helper = helper.helper_of(scene.other.service)
        for share in new:
            other_helper.work(scene.other.caller, share, 2**60, scene.other.caller.progress)
        scene.help(new)

    assert scene.fit(twice) == scene.expected()


def test_the_death_of_the_fits_own_worker_loses_no_finished_share(scene, searched, monkeypatch):
    expected, take_back = scene.unsplit(), Offers.take_back
    chunks = sorted(searched)
    searched.clear()

    def die_in_the_fourth(offers, share):
        taken = take_back(offers, share)
        if share == scene.queued[0][3]:
            raise Died
        return taken

    scene.on_queue = lambda new: scene.help(new[:1])
    scene.submit()
    with monkeypatch.context() as patch, suppress(Died):
        patch.setattr(Offers, "take_back", die_in_the_fourth)
        scene.run()
    scene.help(scene.queued[0][4:6])
    scene.age()
    assert scene.run() == "succeeded"
    assert stored_model(scene.api.service.database, scene.model) == expected
    # The first chunk is timed before anything is shared or kept.
    assert sorted(searched) == [chunks[0], *chunks]
    assert leftovers(scene.api.service.database) == []


@pytest.mark.parametrize("way", ["cancel", "delete", "give up"])
def test_the_end_of_a_fit_reaches_every_share_at_once(scene, way):
    database, seen = scene.api.service.database, {}

    def end_it(new):
        scene.help(new[:1])
        running = Lease.claim(scene.other.service, new[1].name, "shares")
        seen["before"] = leftovers(database)
        if way == "give up":
            with database.write() as connection:
                spent = {"attempts": 99, "status": "queued"}
                connection.execute(update(jobs).where(jobs.c.id == scene.model).values(spent))
            sweep_once(scene.other.service)
        else:
            path = f"/v1/models/{scene.model}"
            scene.api.ok(*(("POST", f"{path}/cancel") if way == "cancel" else ("DELETE", path)))
        seen["after"] = leftovers(database), running.renew(0.5)
        scene.help(new)

    scene.on_queue = end_it
    scene.submit()
    run_job(scene.api.service, scene.model, "large", may_exit=False)
    assert len(seen["before"]) > len(scene.queued[0])
    assert seen["after"] == ([], False)
    assert len(scene.queued) == 1
    assert leftovers(database) == []
    with database.read() as connection:
        assert not connection.scalar(select(func.count()).where(blobs.c.owner == scene.model))


def test_a_fit_that_an_older_release_cancels_leaves_nothing_either(embedded_scene):
    scene, database = embedded_scene, embedded_scene.api.service.database

    def cancel(new):
        scene.help(new[:1])
        with database.write() as connection:
            connection.execute(
                update(jobs).where(jobs.c.id == scene.model).values(status="cancelled", lease=None)
            )

    scene.on_queue = cancel
    scene.submit()
    assert (scene.run(), scene.shares_done(), leftovers(database)) == ("cancelled", 1, [])


def other_release(patch):
    patch.setattr(helper, "RELEASE", "another")


def other_rounding(patch):
    encode = Distance.encode

    def one_bit_off(distance, records):
        points = encode(distance, records)
        points.parts[0].coordinates[7, 0] = np.nextafter(points.parts[0].coordinates[7, 0], 9)
        return points

    patch.setattr(Distance, "encode", one_bit_off)


def other_index(patch):
    make = Space.__init__
    patch.setattr(
        Space, "__init__", lambda space, points, *rest: make(space, points.take(np.arange(640) // 2), *rest)
    )


def no_free_memory(patch):
    patch.setattr(helper, "_require_memory", lambda needed, _, check=helper._require_memory: check(needed, 1))


def a_fault(patch):
    patch.setattr(Distance, "encode", lambda *_: 1 / 0)


@pytest.mark.parametrize("difference", [other_release, other_rounding, no_free_memory, a_fault])
def test_a_worker_that_is_unfit_leaves_its_shares_to_others(embedded_scene, difference):
    scene, unfit = embedded_scene, embedded_scene.make_api()

    def offer_to_both(new):
        before = scene.shares_done()
        with pytest.MonkeyPatch.context() as patch:
            difference(patch)
            scene.help(new, unfit)
        assert scene.shares_done() == before
        scene.help(new)
        assert scene.shares_done() == before + len(new)

    assert scene.fit(offer_to_both) == scene.expected()


@pytest.fixture
def head_start(embedded_scene, monkeypatch):
    """A scene in which the first share of a fit is a head start, and the model that it should give."""
    expected = embedded_scene.expected()
    monkeypatch.setattr(splitter, "HEAD_START_SECONDS", (1e-9, 600))
    return embedded_scene, expected


def test_a_worker_with_a_head_start_has_the_index_before_the_first_rows(head_start, monkeypatch):
    scene, expected = head_start
    monkeypatch.setattr(helper, "restore_basis", lambda *_: 1 / 0)
    assert scene.fit(scene.help) == expected
    assert [share.task for share in scene.queued[0]] == [HEAD_START]
    assert scene.shares_done() == sum(map(len, scene.queued)) > 1
    eventually(lambda: helper.helper_of(scene.other.service)._loaded is None, 10, "the index to be dropped")


@pytest.mark.parametrize(("difference", "done"), [(other_index, 1), (no_free_memory, 0)])
def test_a_head_start_that_goes_wrong_is_not_used(head_start, difference, done):
    scene, expected = head_start

    def help_badly_at_first(new):
        with pytest.MonkeyPatch.context() as patch:
            if len(scene.queued) == 1:
                difference(patch)
            scene.help(new)

    assert scene.fit(help_badly_at_first) == expected
    assert scene.shares_done() == done + sum(map(len, scene.queued[1:]))


def test_a_head_start_that_nobody_took_in_time_is_withdrawn(head_start):
    scene, _ = head_start
    scene.fit(lambda new: new[0].task == HEAD_START or scene.help(scene.queued[0]))
    assert len(scene.queued) > 1
    assert scene.shares_done() == 0


def test_text_is_embedded_by_the_workers_whose_model_gives_the_same_bits(embedded_scene):
    scene, unfit = embedded_scene, embedded_scene.make_api()
    data, embed = (pa.table({"text": topic_texts()[0]}), {"distance": "semantic"}), SentenceModel.embed

    def offer_to_both(new):
        if len(scene.queued) == 1:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(SentenceModel, "embed", lambda *given: np.nextafter(embed(*given), 9))
                scene.help(new, unfit)
            assert scene.shares_done() == 0
            scene.help(new)
        else:
            scene.help(new, unfit)

    model = scene.fit(offer_to_both, *data)
    assert scene.shares_done() == sum(map(len, scene.queued))
    assert model == scene.unsplit(*data)


@pytest.mark.parametrize("step", ["publish", "take_back", "finished", "result"])
def test_a_database_that_fails_meanwhile_costs_no_fit(embedded_scene, step, monkeypatch):
    def fail(*_):
        raise exc.OperationalError("", None, Exception())

    monkeypatch.setattr(Offers, step, fail)
    assert embedded_scene.fit(lambda new: embedded_scene.help(new[:2])) == embedded_scene.expected()


def test_shares_fill_no_queue_of_the_team_and_show_in_the_metrics(embedded_scene):
    scene = embedded_scene

    def look(new):
        if len(scene.queued) == 1:
            assert len(new) > scene.api.service.settings.max_queued
            assert (
                f'isopleth_jobs{{lane="shares",status="queued"}} {len(new)}' in scene.api.get("/metrics").text
            )
            assert Lease.claim(scene.other.service, new[0].name, "large") is None
            submit(scene.api)

    scene.fit(look)


def test_messages_do_not_pile_up_while_no_worker_is_idle(scene, monkeypatch):
    monkeypatch.setattr("isopleth.workers.offers.MAX_MESSAGES", 1)
    monkeypatch.setattr("isopleth.workers.sweeper.SWEEP_SECONDS", -1)
    broker, depths = scene.api.service.broker, []

    def look(new):
        depths.append(broker.depth("shares"))
        if len(scene.queued) == 2:
            with broker.celery.connection_for_read() as connection:
                while connection.default_channel.basic_get(queue_name("shares"), no_ack=True):
                    pass
            sweep_once(scene.other.service)
            depths.append(broker.depth("shares"))

    scene.fit(look)
    first, second = map(len, scene.queued[:2])
    assert depths[:3] == [first, first, second]


def test_progress_counts_the_shares_of_others(embedded_scene, monkeypatch):
    scene, hear, heard = embedded_scene, attempt.Attempt._on_progress, []
    monkeypatch.setattr(
        attempt.LargeAttempt,
        "_on_progress",
        lambda self, share: (hear(self, share), heard.append(self.fraction_done)),
    )
    scene.unsplit()
    alone = set(heard)
    heard.clear()
    scene.fit(scene.help)
    assert len(alone) > 10
    assert set(heard) >= alone


def test_a_quick_task_is_not_split(make_api, monkeypatch):
    monkeypatch.setattr(Offers, "publish", lambda *_: 1 / 0)
    make_api().fit(records=[{"x": x, "y": x % 101} for x in range(20_001)], params={"min_samples": 5})


def test_shares_shrink_and_cover_every_chunk_around_earlier_ones():
    chunks, like = [(n * 16, n * 16 + 16) for n in range(20_000)], Share("f", "r", "b", "t", "new", 0, 0)
    earlier = {like._replace(offer="old", start=start, stop=start + 160) for start in (0, 1600)}
    planned = splitter.plan_shares(chunks, 3, 0.5, 1, like, earlier)
    assert [number for numbers in planned.values() for number in numbers] == list(range(3, 20_000))
    assert all(share.span == (each.start * 16, each.stop * 16) for share, each in planned.items())
    assert [share.start for share in planned if share in earlier] == [1600]
    seconds = [len(numbers) * 0.5 for numbers in planned.values()]
    assert (max(seconds), seconds[-1]) == (splitter.SHARE_SECONDS[-1], 0.5)


def test_an_operator_with_many_workers_can_allow_longer_fits(make_api):
    body = {"records": [{"name": f"name {number}"} for number in range(600)], "distance": "levenshtein"}
    refusal = problem(make_api(max_fit_hours=1e-9).post("/v1/models", json=body), 422, "too_many_pairs")
    assert "the limit is 1e-09" in refusal["detail"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("isopleth.algorithms.neighbors.planner.MAX_FIT_SECONDS", 1e-9)
        make_api(worker=False).ok("POST", "/v1/models", json=body)
