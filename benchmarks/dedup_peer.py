"""Splink, set up for the generated people as its documentation advises."""

import logging
import time
from collections.abc import Iterator
from importlib import import_module
from multiprocessing import TimeoutError as TooSlow
from multiprocessing import get_context

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, duration, ratio_row
from tests.support.people import pair_f1

GOAL = 4
HANDOVER_SECONDS = 2  # allowed for sending the table to Splink's process


def against_splink(
    people: pa.Table, truth: np.ndarray, seconds: float, found: np.ndarray, deadline: float
) -> Iterator[Row]:
    """Beside our time and entities. Splink is stopped at `deadline`, on the clock of `perf_counter`."""
    job = f"{len(people):,} people"
    with get_context("forkserver").Pool(1) as fresh:
        fresh.apply(_import_splink)
        allowed = max(deadline - time.perf_counter(), 1)
        try:
            peer, peer_found = fresh.apply_async(_timed_splink, [people]).get(allowed + HANDOVER_SECONDS)
        except TooSlow:
            yield Row(
                f"{job}: whole run",
                f"{duration(seconds)} (over {allowed / seconds:.2f}x)",
                f"Splink stopped after {duration(allowed)}",
                f"{GOAL}x",
                allowed / seconds >= GOAL or None,
            )
            return
    yield ratio_row(f"{job}: whole run", seconds, "Splink", peer, GOAL)
    ours, theirs = pair_f1(truth, found), pair_f1(truth, peer_found)
    yield Row(f"{job}: F1", f"{ours:.4f}", f"Splink {theirs:.4f}", "no lower", bool(ours >= theirs))


def _import_splink() -> None:
    import_module("splink.comparison_library")


def _timed_splink(people: pa.Table) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    found = splink_entities(people)
    return time.perf_counter() - start, found


def splink_entities(people: pa.Table) -> np.ndarray:
    """Its whole run: the prior, u by sampling, two rounds of EM, prediction and clustering."""
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    logging.getLogger("splink").setLevel(logging.ERROR)
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=[
            compare.NameComparison("first_name"),
            compare.NameComparison("surname"),
            compare.DamerauLevenshteinAtThresholds("born", [1, 2]),
            compare.DamerauLevenshteinAtThresholds("street", [1, 2]),
            compare.DamerauLevenshteinAtThresholds("postcode", 1),
            compare.ExactMatch("city").configure(term_frequency_adjustments=True),
            compare.LevenshteinAtThresholds("email", 2),
        ],
        blocking_rules_to_generate_predictions=[
            block_on("email"),
            block_on("street"),
            block_on("first_name", "surname"),
            block_on("born", "city"),
            block_on("born", "surname"),
            block_on("postcode", "first_name"),
        ],
    )
    database = DuckDBAPI()
    frame = database.register(people.append_column("unique_id", pa.array(np.arange(len(people)))))
    linker = Linker(frame, settings, log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match([block_on("email")], recall=0.65)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6)
    linker.training.estimate_parameters_using_expectation_maximisation(block_on("email"))
    linker.training.estimate_parameters_using_expectation_maximisation(block_on("born", "surname"))
    pairs = linker.inference.predict(threshold_match_probability=0.9)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9)
    return clusters.as_duckdbpyrelation().order("unique_id").fetchnumpy()["cluster_id"]
