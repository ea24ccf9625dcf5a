"""The `shapes`, `topics` and `words` boards: each public set goes to the service without its labels."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Row
from tests.support.real_data import DATA
from tests.support.service import Api, running_service
from tests.support.shapes import noise_found, shape_ari

# These families played no part in any choice. The cut's model is fitted to no real set at all.
HELD_OUT = ("dense", "parabolic", "ring", "mk", "x", "tweets")
LONGEST_FIT_SECONDS = 900
WORST_SHOWN = 3


@dataclass(frozen=True)
class Peer:
    name: str
    cluster: Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True)
class Score:
    name: str
    ari: float
    peer_ari: float
    clusters: int
    true_clusters: int
    noise_found: float | None = None  # of the true noise, if there is any

    @property
    def family(self) -> str:
        """`a1` and `a3` are one family, and so are `ring` and `ring_noisy`."""
        return self.name.partition("_")[0].rstrip("0123456789")


def score(api: Api, name: str, frame: pd.DataFrame, distance: Any, peer: Peer) -> Score:
    """Label 0 of a shape is noise, which is not scored."""
    is_text = "text" in frame
    truth = pd.factorize(frame["label"])[0] + 1 if is_text else frame["label"].to_numpy(int)
    records = frame[["id", "text"]] if is_text else frame.drop(columns="label")
    body = {"dataset": api.upload(records.to_csv(index=False).encode()), "distance": distance}
    headers, timeout = {"Prefer": f"wait={LONGEST_FIT_SECONDS}"}, LONGEST_FIT_SECONDS + 60
    model = api.ok("POST", "/v1/models", json=body, headers=headers, timeout=timeout).json()
    found = np.array([-1 if label is None else label for label in api.labels(model["id"])])
    noise = None if truth.all() else noise_found(truth, found)
    peer_ari = shape_ari(truth, peer.cluster(records))
    return Score(name, shape_ari(truth, found), peer_ari, found.max() + 1, truth.max(), noise)


def _means(scores: Iterable[Score]) -> np.ndarray:
    return np.mean([(each.ari, each.peer_ari) for each in scores], axis=0)


def rows(scores: list[Score], peer: str, goal: float) -> Iterator[Row]:
    """`scores` come in the order of their names."""

    def row(job: str, ari: float, peer_ari: float) -> Row:
        return Row(job, f"ARI {ari:.3f}", f"{peer} {peer_ari:.3f}")

    ari, peer_ari = _means(scores)
    yield replace(row(f"**Mean of {len(scores)} sets**", ari, peer_ari), goal=f"{goal:.2f}", met=ari >= goal)
    families = [_means(members) for _, members in groupby(scores, lambda each: each.family)]
    if len(families) < len(scores):
        yield row(f"Mean of {len(families)} families", *np.mean(families, axis=0))
    if held_out := [each for each in scores if each.family in HELD_OUT]:
        yield row(f"Mean of the sets that were held out ({len(held_out)})", *_means(held_out))
    for rank, each in enumerate(sorted(scores, key=lambda each: each.ari)):
        found = f"ARI {each.ari:.3f}; {each.clusters} clusters for {each.true_clusters}"
        noise = "" if each.noise_found is None else f"; {each.noise_found:.0%} of the noise found"
        yield Row(each.name, found + noise, f"{peer} {each.peer_ari:.3f}", is_detail=rank >= WORST_SHOWN)


def board(folder: str, distance: Any, peer: Peer, goal: float) -> Iterator[Row]:
    if paths := sorted(DATA.glob(f"**/{folder}/*.csv*"), key=lambda path: path.name):
        frames = (
            (path.name.partition(".")[0], pd.read_csv(path, dtype=str, na_filter=False)) for path in paths
        )
        with running_service() as api:
            yield from rows(
                [score(api, name, frame, distance, peer) for name, frame in frames], peer.name, goal
            )
