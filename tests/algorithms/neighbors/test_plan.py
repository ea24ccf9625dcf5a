"""The time that a plan estimates, and the refusal past the limit."""

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.methods import hdbscan
from isopleth.algorithms.neighbors import planner
from tests.support.distances import PROGRESS
from tests.support.fitting import report, request_of

NAMES = [f"name {number}" for number in range(3000)]
READINGS = pa.table({"host": np.arange(60).repeat(30), "load": np.random.default_rng(0).normal(size=1800)})


def names(values):
    return pa.table({"name": values}), request_of(distance="levenshtein")


@pytest.mark.parametrize(
    ("records", "request_"), [names(NAMES), (READINGS, request_of(distance="dtw", group_by="Host"))]
)
def test_all_pairs_are_estimated_before_and_after_and_refused_past_the_limit(records, request_, monkeypatch):
    seconds = report(hdbscan.fit(records, request_, PROGRESS))["plan"]["estimated_seconds"]
    assert hdbscan.METHOD.check(records, request_).plan.estimated_seconds == pytest.approx(seconds, rel=0.2)
    monkeypatch.setattr(planner, "MAX_FIT_SECONDS", seconds / 2)
    with pytest.raises(InputError, match="approximate"):
        hdbscan.METHOD.check(records, request_)
    with pytest.raises(InputError, match="approximate"):
        hdbscan.fit(records, request_, PROGRESS)


@pytest.mark.parametrize("values", [NAMES * 30, ["ab" * 20_000, *NAMES]], ids=["copies", "one long"])
def test_a_quick_job_is_not_refused(values, monkeypatch):
    monkeypatch.setattr(planner, "MAX_FIT_SECONDS", 0.1)
    assert hdbscan.METHOD.check(*names(values)).plan.estimated_seconds < 0.1
    assert report(hdbscan.fit(*names(values), PROGRESS))["summary"]["rows"] == len(values)
