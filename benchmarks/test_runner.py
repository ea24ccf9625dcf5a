"""The clock behind docs/timings.md."""

import sys

import numpy as np
import pytest

from benchmarks import __main__ as runner
from benchmarks.clock import EVERY_SIZE, Clock, Cost, measured, measured_command
from benchmarks.harness import Row

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")


def test_memory_is_the_peak_of_the_call_alone():
    large, small = (measured(lambda size=size: np.ones(size << 17).sum())[0] for size in (200, 50))
    assert (large.megabytes, small.megabytes) == pytest.approx((200, 50), abs=20)


def test_a_command_is_not_charged_with_its_parents_memory():
    program = "import time; held = b'x' * (80 << 20); time.sleep(0.3)"
    assert 80 < measured_command([sys.executable, "-c", program]).megabytes < 110


def test_a_quadratic_job_stops_early_and_shows_its_growth():
    clock = Clock(EVERY_SIZE[-1])
    for rows, _ in clock.rounds("estimator", EVERY_SIZE):
        for job, seconds in {"linear": rows / 1e6, "quadratic": rows**2 / 1e8}.items():
            if clock.affords(job):
                clock.record(job, Cost(seconds, seconds, rows / 100))
    assert list(clock.table())[2:] == [
        "| linear | estimator | 0.1 ms | 1 ms | 10 ms | 100 ms | 1 s | 1 s | 10,000 MB | 10.0x, 10.0x |",
        "| quadratic | estimator | 0.1 ms | 10 ms | 1 s |  |  | 1 s | 100 MB | 100.0x, 10.0x |",
    ]


def test_a_table_keeps_only_the_details_that_miss_their_goal_and_no_empty_column():
    rows = [
        Row("met", "1", goal="2", met=True, is_detail=True),
        Row("missed", "3", goal="2", met=np.False_, is_detail=True),
        Row("no goal", "4", "a peer", is_detail=True),
        Row("mean", "5"),
    ]
    assert runner.suite_table(rows) == [
        "| Job | Isopleth | Goal | Met |",
        "| --- | --- | --- | --- |",
        "| missed | 3 | 2 | **no** |",
        "| mean | 5 |  |  |",
    ]


def test_each_table_has_its_place_in_the_docs(tmp_path):
    for name in runner.SUITES + runner.TIMINGS + runner.MEMORY:
        (copy := tmp_path / "page.md").write_text(before := runner.page_of(name).read_text())
        runner.replace_table(copy, name, [f"| {name} |"])
        assert f"<!-- {name} -->\n\n| {name} |\n\n<!-- end -->" in copy.read_text()
        assert copy.read_text().count("<!--") == before.count("<!--")
