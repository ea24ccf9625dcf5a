"""The `dedup` and `linkage` boards after sixty answers to `review`, in six rounds with a fit after each."""

from collections.abc import Collection, Iterator
from statistics import fmean

import numpy as np
import pyarrow as pa

from benchmarks.boards.entities import tables, upload
from benchmarks.harness import Row
from tests.support.people import pair_f1
from tests.support.real_data import DATA
from tests.support.service import Api

ROUNDS, QUESTIONS, WRONG = 6, 10, 3
MAX_LOSS, MAX_COST_OF_WRONG = 0.02, 0.03
# These families played no part in any choice about learning.
HELD_OUT = ("fake", "geo", "imdb", "walmart")


def taught(api: Api, start: dict, truth: np.ndarray, wrong: Collection[int] = ()) -> float:
    """The pair F1 of the last model. The answers at the places in `wrong` are reversed."""
    model, decisions = start, []
    for _ in range(ROUNDS):
        asked = api.ok("GET", f"/v1/models/{model['id']}/review", params={"limit": QUESTIONS}).json()["items"]
        for pair in asked:
            same = bool(truth[pair["a"]] == truth[pair["b"]]) != (len(decisions) in wrong)
            decisions.append({"a": pair["a"], "b": pair["b"], "same": same})
        params = start["params"] | {"decisions": decisions}
        model = api.fit(dataset=start["dataset"], algorithm="dedup", params=params)
    return pair_f1(truth, api.labels(model["id"]))


def scores(api: Api, records: pa.Table, truth: np.ndarray, random: np.random.Generator) -> list[float]:
    """At the start, after the answers, and after answers of which some are wrong."""
    params = {"source_field": "source"} if "source" in records.column_names else {}
    start = api.fit(dataset=upload(api, records), algorithm="dedup", params=params)
    wrong = random.choice(ROUNDS * QUESTIONS, WRONG, replace=False).tolist()
    return [
        pair_f1(truth, api.labels(start["id"])),
        taught(api, start, truth),
        taught(api, start, truth, wrong),
    ]


def _figures(found: list[list[float]]) -> str:
    return "F1 {:.3f}, then {:.3f}; {:.3f} with wrong answers".format(*np.mean(found, axis=0))


def board(api: Api, by_source: bool, goal: float) -> Iterator[Row]:
    random, found, label = np.random.default_rng(0), {}, " by source" if by_source else ""
    for name, records, truth in tables(DATA, by_source):
        found[name] = start, end, _ = scores(api, records, truth, random)
        floor = start - MAX_LOSS
        yield Row(name + label, _figures([found[name]]), "", f"{floor:.2f}", end >= floor, is_detail=True)
    if not found:
        return
    every = list(found.values())
    mean, cost = fmean(end for _, end, _ in every), fmean(end - misled for _, end, misled in every)
    yield Row(f"**Mean of {len(every)} sets{label}**", _figures(every), goal=f"{goal:.2f}", met=mean >= goal)
    held_out = [each for name, each in found.items() if name.startswith(HELD_OUT)]
    yield Row(f"Mean of the {len(held_out)} sets{label} that were held out", _figures(held_out))
    yield Row(
        f"Mean cost of {WRONG} wrong answers{label}",
        f"{cost:.3f}",
        goal=str(MAX_COST_OF_WRONG),
        met=cost < MAX_COST_OF_WRONG,
    )
