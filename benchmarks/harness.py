"""Times our route and the peers' in turns, and checks in the same run that their answers agree."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

TURNS = 5
SECONDS_PER_TURN = 0.1
MAX_RUNS_PER_TURN = 40
SECONDS_PER_ROUTE = 2.0


@dataclass(frozen=True)
class Row:
    """One line of a results table. `met` is None where there is no goal.

    A detail is printed, but goes into the docs only if it misses its goal.
    """

    job: str
    ours: str
    peer: str = ""
    goal: str = ""
    met: bool | None = None
    is_detail: bool = False


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def best_times(routes: Mapping[str, Callable[[], Any]]) -> tuple[dict[str, float], dict[str, Any]]:
    """Each route's best time and last answer. A quick route repeats in its turn; a slow one sits out."""
    best, spent = dict.fromkeys(routes, math.inf), dict.fromkeys(routes, 0.0)
    answers = {}
    for turn in range(1, TURNS + 1):
        for name, route in routes.items():
            for run in range(MAX_RUNS_PER_TURN):
                if spent[name] >= (turn * SECONDS_PER_TURN if run else SECONDS_PER_ROUTE):
                    break
                start = time.perf_counter()
                answers[name] = route()
                elapsed = time.perf_counter() - start
                best[name], spent[name] = min(best[name], elapsed), spent[name] + elapsed
    return best, answers


def ratio_row(job: str, ours: float, peer_name: str, peer: float, goal: float) -> Row:
    ratio = peer / ours
    return Row(
        job, f"{duration(ours)} ({ratio:.2f}x)", f"{peer_name} {duration(peer)}", f"{goal:g}x", ratio >= goal
    )


def race(
    job: str,
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    agree: Callable[[Any, Any], bool],
    goal: float,
) -> Row:
    """Ours against the fastest of the peers. The caller warms up whatever compiles on first use."""
    times, answers = best_times({"ours": ours, **peers})
    for name in peers:
        if not agree(answers["ours"], answers[name]):
            raise AssertionError(f"{job}: {name} gave another answer")
    fastest = min(peers, key=times.__getitem__)
    return ratio_row(job, times["ours"], fastest, times[fastest], goal)
