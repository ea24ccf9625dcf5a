"""The budget's rules, on a pretended process with 1,000 MB."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from isopleth.algorithms.core import reservations
from isopleth.service import admission, server
from isopleth.service.admission import Account, Budget
from isopleth.service.cache import Cache
from isopleth.service.errors import Problem
from isopleth.service.settings import Settings
from tests.support.servers import eventually

MB = 1 << 20


class Process:
    def __init__(self):
        self.cache = Cache(1000 * MB)
        self.in_use = self.kept_by_allocator = 0
        self.budget = Budget(self, self.cache)

    def capacity(self):
        return 1000 * MB

    def free(self):
        return self.capacity() - self.cache.size - self.in_use - self.kept_by_allocator

    def trim(self):
        self.kept_by_allocator = 0

    def call(self, megabytes=0, check=lambda: None):
        account = Account(self.budget, check)
        account.reserve(megabytes * MB)
        return account

    def until_waiting(self, count):
        eventually(lambda: len(self.budget._waiting) == count)


@pytest.fixture
def process():
    return Process()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 0)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(16) as pool:
        yield pool


def status_of(function, *arguments):
    with pytest.raises(Problem) as refusal:
        function(*arguments)
    return refusal.value.status


def test_what_could_never_fit_is_413_and_what_could_later_is_429(process, impatient):
    first = process.call(600)
    assert status_of(process.call, 950) == 413
    assert status_of(process.call, 600) == 429
    first.close()
    process.call(600)


def test_what_a_call_has_kept_counts_against_its_next_step(process):
    call = process.call(600)
    process.in_use = 600 * MB
    call.reserve(250 * MB)
    assert status_of(call.reserve, 400 * MB) == 413


def test_a_step_that_cannot_fit_beside_its_own_body_does_not_wait_for_others(process):
    process.call(100)
    call = process.call(500)
    call.held = 500 * MB
    assert status_of(call.reserve, 500 * MB) == 413


def test_large_calls_go_in_turn_and_small_ones_pass_them(process, pool):
    running = process.call(700)
    process.in_use = 690 * MB
    large = pool.submit(process.call, 800)
    process.until_waiting(1)
    later = pool.submit(process.call, 150)
    process.until_waiting(2)
    process.call(10).close()
    process.in_use = 0
    running.close()
    admitted = large.result()
    assert not later.done()
    admitted.close()
    later.result()


def test_of_calls_that_wait_for_each_other_the_youngest_gives_way(process, pool):
    older, younger = process.call(400), process.call(400)
    process.in_use = 800 * MB
    growing = pool.submit(older.reserve, 300 * MB)
    process.until_waiting(1)
    assert status_of(younger.reserve, 300 * MB) == 429
    process.in_use = 400 * MB
    younger.close()
    growing.result()


def test_the_allocator_gives_way_first_and_then_the_oldest_of_the_cache(process):
    for name in "abc":
        process.cache.get(name, object, 100 * MB)
    process.kept_by_allocator = 600 * MB
    process.call(500).close()
    assert process.cache.listed() == ["a", "b", "c"]
    process.call(650).close()
    assert process.cache.listed() == ["b", "c"]


def test_the_cache_is_not_emptied_in_vain(process):
    process.cache.get("model", object, 50 * MB)
    process.in_use = 500 * MB
    assert status_of(process.call, 800) == 413
    assert process.cache.listed() == ["model"]


def test_the_queue_is_bounded_and_a_caller_that_has_gone_leaves_it(process, pool):
    gone = []

    def check():
        if gone:
            raise Problem(400, "caller_gone", "")

    process.call(800)
    waiting = [pool.submit(process.call, 800, check) for _ in range(admission.MAX_WAITING)]
    process.until_waiting(admission.MAX_WAITING)
    assert status_of(process.call, 800) == 429
    gone.append(True)
    assert {status_of(call.result) for call in waiting} == {400}


def test_many_small_steps_add_up(process, impatient):
    call = process.call(20)
    process.in_use = 1000 * MB
    with pytest.raises(Problem):
        for _ in range(2000):
            call.reserve(1000)


def test_a_step_within_another_gives_the_outer_one_its_memory_again(process):
    token = reservations.account.set(call := process.call())
    try:
        reservations.reserve(100 * MB)
        with reservations.reserved(300 * MB):
            assert call.reserved == 300 * MB
        assert call.reserved == 100 * MB
    finally:
        reservations.account.reset(token)


@pytest.mark.parametrize(
    ("gigabytes", "given", "beside_jobs", "expected"),
    [
        (2, {}, False, (1, 1638)),
        (8, {}, True, (2, 2048)),
        (40, {}, False, (4, 8192)),
        (10, {"api_processes": 8}, False, (8, 1024)),
        (10, {"api_memory_mb": 4000}, False, (2, 4000)),
    ],
)
def test_the_processes_together_fit_the_machine(monkeypatch, gigabytes, given, beside_jobs, expected):
    monkeypatch.setattr(server, "usable_cores", lambda: 16)
    monkeypatch.setattr(server, "usable_memory", lambda: gigabytes << 30)
    settings = server.sized(Settings(**given), beside_jobs=beside_jobs)
    assert (settings.api_processes, settings.api_memory_mb) == expected
