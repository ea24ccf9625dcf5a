"""Labelled pairs from generated tables, as the product sees them in each round of its estimation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.dedup import fields, fitted_prior
from isopleth.algorithms.dedup.estimation import ROUNDS, EstimationSample, Round
from isopleth.algorithms.dedup.priors import MAX_SEEDS
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.scoring import probability
from training.dedup.generators.tables import Generated

PAIRS = 128  # kept of each table
SMALLEST_SAMPLE = 500  # samples vary in size up to the product's own
# Estimation is often misled, in log-odds, so that the network learns to recover and not to confirm itself.
MISLED_SHARE, MISLED_BY = 0.4, 3.0
# A table counts in full from this many pairs on.
FULL_TABLE = 50


class Example(NamedTuple):
    """One table. `neighbourhoods` and the three estimates have a first axis of rounds."""

    labels: np.ndarray
    weights: np.ndarray
    whole: np.ndarray
    fields: np.ndarray
    levels: np.ndarray
    neighbourhoods: np.ndarray
    table: np.ndarray
    by_field: np.ndarray
    by_level: np.ndarray


def sample_of(table: Generated, seeds: int = MAX_SEEDS) -> EstimationSample:
    names = [name for name in table.records.column_names if name != table.source_field]
    records = Records(fields.inferred(fields.parse(names), table.records), table.source_field)
    records.add(table.records, SERIAL)
    return EstimationSample(records, records.in_content_order(records.index.rows()), SERIAL, seeds)


def example(make: Callable[[int], Generated], weights: fitted_prior.Weights, seed: int) -> Example | None:
    """Pairs are drawn by how much they teach, and weighted back. None if the table has no candidates."""
    table, random = make(seed), np.random.default_rng(seed)
    sample = sample_of(table, int(SMALLEST_SAMPLE * (MAX_SEEDS / SMALLEST_SAMPLE) ** random.random()))
    graph = sample.graph
    judged = np.flatnonzero(graph.can_score(graph.pairs)).astype(np.int32)
    if not len(judged):
        return None
    rounds = _rounds(sample, weights, random)
    labels, probabilities = _labels(sample, table.entities)[judged], probability(rounds[-1].log_odds[judged])
    interest = (
        0.015 + 0.2 * labels + np.abs(labels - probabilities) + np.sqrt(probabilities * (1 - probabilities))
    )
    interest /= interest.sum()
    drawn = (
        interest.cumsum().searchsorted((np.arange(PAIRS) + random.random()) / PAIRS).clip(max=len(judged) - 1)
    )
    # F1 weighs every table alike, so one with few matches must not vanish beside one with many.
    table_weight = 0.35 * np.sqrt(min(len(judged) / FULL_TABLE, 1) / (labels.mean() + 0.02))
    chosen = judged[drawn]
    ends = graph.places(graph.pairs.a[chosen]), graph.places(graph.pairs.b[chosen])
    whole, by_field, levels = (np.concatenate(parts)[chosen] for parts in zip(*sample.seen, strict=True))
    around = [
        graph.neighbourhoods(each.alone.log_odds, each.alone.cosines).describe(chosen, *ends)
        for each in rounds
    ]
    estimates = (
        [getattr(each.estimates, name) for each in rounds] for name in ("table", "by_field", "by_level")
    )
    return Example(
        labels[drawn].astype(np.float32),
        (table_weight / (interest[drawn] * len(judged))).astype(np.float32),
        whole.astype(np.float16),
        by_field.astype(np.float16),
        levels,
        *(np.array(each, np.float16) for each in (around, *estimates)),
    )


def _rounds(
    sample: EstimationSample, weights: fitted_prior.Weights, random: np.random.Generator
) -> list[Round]:
    rounds, probabilities = [], None
    for _ in range(ROUNDS):
        rounds.append(sample.expect(sample.maximise(probabilities), weights, SERIAL))
        probabilities = probability(
            rounds[-1].log_odds + (random.random() < MISLED_SHARE) * random.normal(0, MISLED_BY)
        )
    return rounds


def _labels(sample: EstimationSample, entities: np.ndarray) -> np.ndarray:
    """The label of a row's pair with itself is the share of its copies that are of its entity."""
    records, pairs = sample.records, sample.graph.pairs
    originals = records.originals(records.rows())
    true_copies = np.bincount(originals, entities == entities[originals], len(entities)) - 1
    of_copies = true_copies[pairs.a] / records.copy_counts[pairs.a].clip(1)
    return np.where(pairs.a == pairs.b, of_copies, entities[pairs.a] == entities[pairs.b])
