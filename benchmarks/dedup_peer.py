"""Splink, set up for the generated people as its documentation advises."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, best_times, ratio_row
from isopleth.algorithms.progress import usable_cores
from tests.dedup.fitting import fit, labels
from tests.dedup.people import pair_f1


def against_splink(people: pa.Table, truth: np.ndarray) -> Iterator[Row]:
    import splink  # noqa: F401  (so that its import is not timed)

    routes = {
        "ours": lambda: labels(fit(people, threads=usable_cores())),
        "Splink": lambda: splink_entities(people),
    }
    times, answers = best_times(routes)
    ours, theirs = (pair_f1(truth, answers[name]) for name in routes)
    yield ratio_row(f"{len(people):,} people: whole run", times["ours"], "Splink", times["Splink"], 4)
    yield Row(
        f"{len(people):,} people: F1", f"{ours:.4f}", f"Splink {theirs:.4f}", "no lower", bool(ours >= theirs)
    )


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
