"""Expectation-maximisation on a sample of the table.

As in the Fellegi-Sunter model, the M-step counts how often each field is at each comparison level among
matches (the m probabilities) and among random pairs (the u probabilities). It does the same for each record's
nearest non-match, which is where households, variants and recurring payments show. The E-step is the fitted
prior, which weighs pairs given those counts.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup import fitted_prior
from isopleth.algorithms.dedup.comparison import FIELD_FEATURES, Level, RecordComparer
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.graph import Graph, Pairs
from isopleth.algorithms.dedup.priors import (
    DEFAULT_THRESHOLD,
    LONG_TEXT,
    MAX_SEEDS,
    MIN_COUNTED_WEIGHT,
    MIN_SCREENED,
    MIN_SEEDS,
    NEIGHBOURS,
    PARTNERS,
    PRIOR_LIKENESS,
    PRIOR_MATCHES,
    SCREENED_MATCHES,
    SEED_VALUES,
    SHORT_TABLE,
)
from isopleth.algorithms.dedup.records import IndexLayout, Records
from isopleth.algorithms.dedup.scoring import Comparisons, PairScores, among_neighbours, probability
from isopleth.algorithms.dedup.values import KINDS
from isopleth.algorithms.tables.headings import Hint, suggests

SAMPLE_BYTES = 200 << 20
PAIRS_PER_TASK = 2048
# The network was trained on these rounds, and on the estimates as they are scaled in this file.
ROUNDS = 4
COSINE_BINS = np.linspace(0, 1, 9, dtype=np.float32)
GAP, HAS_GAP = FIELD_FEATURES.index("gap"), FIELD_FEATURES.index("has_gap")
LENGTH = FIELD_FEATURES.index("length")
AVERAGED = [
    FIELD_FEATURES.index(name)
    for name in (
        *("cosine", "typo", "short", "less_weight", "more_weight", "digit_typos"),
        *("gap", "length", "rarity_more", "support", "typo_support", "given_names_differ", "replaced"),
    )
]
# What a heading may say beyond the kind. Twins differ in a given name, and a surname changes at marriage.
ROLES: tuple[Hint, ...] = ("given_name", "surname", "contact")


class Round(NamedTuple):
    """The estimates of an M-step, and the log-odds of the sample's pairs under them."""

    estimates: Estimates
    alone: PairScores
    log_odds: np.ndarray


class ClassCounts(NamedTuple):
    """What the M-step counts in one class of pairs: matches, nearest non-matches or random pairs."""

    cosines: np.ndarray
    by_field: np.ndarray  # the shares of the levels, and the means of some features
    log_shares: np.ndarray  # by field and level


def learn(records: Records, ordered: np.ndarray, progress: Progress) -> Estimates:
    """`ordered` holds the originals, in the order of their content."""
    sample, probabilities = EstimationSample(records, ordered, progress), None
    weights = fitted_prior.weights(sample.refined)
    for _ in range(ROUNDS - 1):
        expected = sample.expect(sample.maximise(probabilities), weights, progress.between(1, 1))
        probabilities = probability(expected.log_odds)
    estimates = sample.maximise(probabilities)
    if probabilities is None or len(ordered) < MIN_SCREENED:
        return estimates
    return replace(estimates, min_likeness=sample.min_likeness(probabilities))


class EstimationSample:
    """Seed records, chosen by their content, and compared with their neighbours and with each other."""

    def __init__(
        self, records: Records, ordered: np.ndarray, progress: Progress, seeds: int = MAX_SEEDS
    ) -> None:
        self.records, width = records, records.values.width
        self.seeds = ordered[: min(max(SEED_VALUES // width, MIN_SEEDS), seeds)]
        self.graph = Graph(records)
        self.graph.extend(self.seeds, progress.between(0, 0.1))
        partners = self.graph.neighbours[:, :PARTNERS]
        partners = np.setdiff1d(partners[partners >= 0], self.seeds)
        self.graph.extend(records.in_content_order(partners), progress.between(0.1, 0.3))
        unrelated = Pairs(self.seeds, np.roll(self.seeds, 1))
        random_pairs = Comparisons(
            *RecordComparer(records.index, np.zeros(width, np.float32)).compare(unrelated.a, unrelated.b)
        )
        gaps = random_pairs.fields[..., [GAP, HAS_GAP]].sum(axis=0)
        self.spreads = gaps[:, 0] / gaps[:, 1].clip(1)
        # The levels of quantities depend on the spreads.
        self._random_pairs = _counts(
            _averaged(self._compare(unrelated, progress.between(0.3, 0.3))), np.ones(len(unrelated))
        )
        self.seen = self._compare(self.graph.pairs, progress.between(0.3, 1))
        self._filled = records.values.value_hashes[self.seeds] > 0
        self._profile = self._field_profile()
        self.refined = _refined_share(records, len(ordered), random_pairs)
        # Each seed's neighbours by falling cosine; -1 is none.
        lists = self.graph.lists[: len(self.seeds)]
        self._cosines = np.append(np.concatenate([seen.cosines for seen in self.seen]), -1)[lists]
        order = np.argsort(-self._cosines[:, :NEIGHBOURS], axis=1, kind="stable")
        self._nearest = np.take_along_axis(lists, order, axis=1)
        listed = self._nearest[self._nearest >= 0]
        own = _averaged(self.seen[: listed.max(initial=0) // PAIRS_PER_TASK + 1])
        self._listed = Comparisons(*(part[listed] for part in own))

    def _compare(self, pairs: Pairs, progress: Progress) -> list[Comparisons]:
        def compare(span: tuple[int, int]) -> Comparisons:
            chunk = pairs[slice(*span)]
            return Comparisons(*RecordComparer(self.records.index, self.spreads).compare(chunk.a, chunk.b))

        return progress.map(compare, spans(len(pairs), PAIRS_PER_TASK) or [(0, 0)])

    def expect(self, estimates: Estimates, weights: fitted_prior.Weights, progress: Progress) -> Round:
        """The E-step."""
        network = estimates.scorer(weights).network
        alone = PairScores.joined(progress.map(partial(PairScores.of, network), self.seen))
        return Round(estimates, alone, among_neighbours(self.graph, network, alone, progress.between(1, 1)))

    def min_likeness(self, probabilities: np.ndarray) -> float:
        """The likeness of sketches that all but a few matches reach."""
        lists = self.graph.lists[: len(self.seeds), :NEIGHBOURS]
        likeness = self.graph.likeness[: len(self.seeds), :NEIGHBOURS][lists >= 0]
        matches = probabilities[lists[lists >= 0]] >= DEFAULT_THRESHOLD
        found = np.quantile(likeness[matches], SCREENED_MATCHES) if matches.any() else 0
        return float(
            (matches.sum() * found + PRIOR_MATCHES * PRIOR_LIKENESS) / (matches.sum() + PRIOR_MATCHES)
        )

    def maximise(self, probabilities: np.ndarray | None) -> Estimates:
        """The M-step. In the first round there are no probabilities yet, and nothing counts as a match."""
        listed = self._nearest >= 0
        matches = (
            np.zeros(listed.shape) if probabilities is None else np.append(probabilities, 0)[self._nearest]
        )
        # A neighbour is the nearest non-match if it is none, and all that are nearer are matches.
        related = (1 - matches) * np.cumprod(
            np.column_stack([np.ones(len(matches)), matches[:, :-1]]), axis=1
        )
        # Each record has one vote, or the largest entities would speak for all.
        votes = matches / matches.sum(axis=1, keepdims=True).clip(1)
        classes = (
            _counts(self._listed, votes[listed]),
            _counts(self._listed, related[listed]),
            self._random_pairs,
        )
        cosines, by_field, log_shares = zip(*classes, strict=True)
        own = self._cosines[:, NEIGHBOURS:].max(axis=1, initial=-1)
        return Estimates(
            self.records.fields,
            cast(IndexLayout, self.records.layout),
            self.spreads,
            np.concatenate(
                [[probabilities is not None], self._shape(matches), *cosines, _histogram(own, own >= 0)],
                dtype=np.float32,
            ),
            np.column_stack([self._profile, *by_field]).astype(np.float32),
            np.stack(log_shares, axis=-1, dtype=np.float32),
            float(self._filled.sum(axis=1).mean()),
            month_first=self.records.month_first,
            refined=self.refined,
        )

    def _shape(self, matches: np.ndarray) -> list[float]:
        """The table's size and sources, how many records have a match, and how large the entities are."""
        records, per_record = self.records, matches.sum(axis=1)
        matched, sources = per_record.clip(max=1), records.values.source_codes[self.seeds] + 1
        source_count = int(np.count_nonzero(records.source_sizes))
        return [
            5 / np.log(records.index.size + 50),
            source_count > 0,
            source_count > 2,
            1 / len(records.fields),
            np.sqrt((records.copy_counts[self.seeds] > 0).mean()),
            1 / (1 + np.sqrt(matched.sum())),
            np.sqrt(matched.mean()),
            np.sqrt((np.bincount(sources, matched) / (np.bincount(sources) + 1)).max()),
            np.log1p(per_record.sum() / (matched.sum() + 1)),
            np.sqrt((per_record - 1).clip(0, 1).mean()),
            np.sqrt(matches[:, -1].mean()),
            (matches * (1 - matches)).sum() / (matches.sum() + 1),
        ]

    def _field_profile(self) -> np.ndarray:
        """Each field's kind and role, how often it is filled, how varied it is, and its spread."""
        kinds = np.eye(len(KINDS))[[KINDS.index(field.kind or "text") for field in self.records.fields]]
        roles = [[suggests(field.columns[0], role) for role in ROLES] for field in self.records.fields]
        hashes = np.sort(self.records.values.value_hashes[self.seeds], axis=0)
        distinct = np.count_nonzero(np.diff(hashes, axis=0, prepend=np.uint64(0)), axis=0)
        variety = distinct / (self._filled.sum(axis=0) + 1)
        return np.column_stack([kinds, roles, self._filled.mean(axis=0), variety, self.spreads])


def _refined_share(records: Records, size: int, random_pairs: Comparisons) -> float:
    """How like the table is to those that the prior was refined on. On others, refining costs accuracy."""
    filled = np.count_nonzero(random_pairs.levels >= Level.EQUAL, axis=0)
    is_long = random_pairs.fields[..., LENGTH].sum(axis=0) / filled.clip(1) >= LONG_TEXT
    if is_long.all():
        return 1.0
    has_names = any(field.kind == "name" for field in records.fields)
    return max(1 - size / SHORT_TABLE, 0.0) if has_names or is_long.any() else 0.0


def _averaged(chunks: list[Comparisons]) -> Comparisons:
    """The chunks as one, with only the features whose means are estimates."""
    pieces = ((seen.whole[:, :1], seen.fields[..., AVERAGED], seen.levels) for seen in chunks)
    return Comparisons(*map(np.concatenate, zip(*pieces, strict=True)))


def _counts(seen: Comparisons, weights: np.ndarray) -> ClassCounts:
    counted = weights > MIN_COUNTED_WEIGHT
    levels, weights, width = seen.levels[counted], weights[counted], seen.levels.shape[1]
    cells = levels + 1 + (Level.LEVELS + 1) * np.arange(width)
    counts = np.bincount(cells.ravel(), weights.repeat(width), (Level.LEVELS + 1) * width).reshape(width, -1)[
        :, 1:
    ]
    total = counts.sum(axis=1, keepdims=True)
    filled = (weights[:, None] * (levels >= Level.EQUAL)).astype(np.float32)
    means = np.einsum("pf,pfk->fk", filled, seen.fields[counted]) / (filled.sum(axis=0)[:, None] + 1)
    return ClassCounts(
        _histogram(seen.cosines[counted], weights),
        np.column_stack([np.sqrt(counts / (total + 1)), means]),
        np.log((counts + 1 / Level.LEVELS) / (total + 1)) / 4 + 0.5,
    )


def _histogram(cosines: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Root shares. A value is split between its two bins, so that they change smoothly."""
    nearness = (1 - np.abs(cosines[:, None] - COSINE_BINS) / COSINE_BINS[1]).clip(0)
    return np.sqrt(np.einsum("p,pb->b", weights.astype(np.float32), nearness) / (weights.sum() + 1))
