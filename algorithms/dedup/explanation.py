"""Why two records match, or do not: each field's agreement, and evidence that adds up to the log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.comparison import FIELD_FEATURES, Level
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.letters import WHOLE_LETTERS
from isopleth.algorithms.dedup.priors import MIN_CREDITED_EVIDENCE, MIN_EDIT_SIMILARITY
from isopleth.algorithms.dedup.scoring import Comparisons, ScoredGraph, compare, probability
from isopleth.algorithms.dedup.table import Table

Agreement = Literal["blank", "same", "one_edit", "two_edits", "prefix", "similar", "different"]
BITS = 1 / float(np.log(2))


@dataclass(frozen=True)
class FieldComparison:
    field: str
    a: str | None
    b: str | None
    agreement: Agreement
    swapped: bool
    evidence: float


@dataclass(frozen=True)
class PairExplanation:
    """The prior and the fields' evidence are in bits, and add up to the log-odds of a match."""

    probability: float
    prior: float
    neighbourhood: float  # the part of the prior that comes from the records around the two
    learned: float  # and the part that decisions have taught
    fields: list[FieldComparison]


def explain(
    table: Table, pairs: Pairs, sides: Sequence[tuple[Json, Json]], columns: Sequence[str]
) -> list[PairExplanation]:
    """`sides` holds the two records of each pair, of which `columns` are shown."""
    records, scorer = table.records, table.scorer
    judged, places = ScoredGraph.around(records, scorer, pairs, SERIAL)
    pairs, log_odds = judged.graph.pairs[places], judged.corrected(None, SERIAL)[places].astype(float)
    taught = judged.corrected(table.estimates.correction, SERIAL)[places].astype(float)
    seen = Comparisons(*map(np.concatenate, zip(*compare(records, scorer.spreads, pairs), strict=True)))
    alone, evidence, _ = scorer.network.weigh_pairs(*seen)
    evidence = _with_whole_record(evidence.astype(float), alone - scorer.network.prior, seen.levels) * BITS
    columns_at = {
        name: (at, len(field.columns)) for at, field in enumerate(records.fields) for name in field.columns
    }

    def compared(pair: int, name: str) -> FieldComparison:
        (at, shares), (one, other) = columns_at[name], sides[pair]
        features = dict(zip(FIELD_FEATURES, seen.fields[pair, at].tolist(), strict=True))
        level = Level(seen.levels[pair, at])
        is_long = any(len(side.get(name) or "") > WHOLE_LETTERS for side in (one, other))
        agreement = _agreement(level, features, evidence[pair, at], is_long)
        swapped = level == Level.ELSEWHERE or features["moved"] > features["same"]
        return FieldComparison(
            name, one.get(name), other.get(name), agreement, swapped, float(evidence[pair, at]) / shares
        )

    return [
        PairExplanation(
            float(probability(taught[pair])),
            float(taught[pair] * BITS - evidence[pair].sum()),
            float(log_odds[pair] - alone[pair]) * BITS,
            float(taught[pair] - log_odds[pair]) * BITS,
            [compared(pair, name) for name in columns],
        )
        for pair in range(len(pairs))
    ]


def _with_whole_record(evidence: np.ndarray, total: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Shares out what the fields say only together, among those that point the same way.

    An equal value never counts against, nor a different one for. What no field takes joins the prior.
    """
    evidence = evidence.clip(
        np.where(levels == Level.EQUAL, 0, -np.inf), np.where(levels == Level.DIFFERENT, 0, np.inf)
    )
    rest = (total - evidence.sum(axis=1))[:, None]
    shares = (np.sign(rest) * evidence).clip(0)
    # A field that says next to nothing alone must not stand for all the rest.
    return evidence + rest * shares / shares.sum(axis=1, keepdims=True).clip(MIN_CREDITED_EVIDENCE)


def _agreement(level: Level, seen: dict[str, float], evidence: float, is_long: bool) -> Agreement:
    if level <= Level.BLANK:
        return "blank"
    if is_long and level != Level.EQUAL:  # a sample of the words cannot show how few the edits are
        is_alike = level <= Level.SIMILAR or (level == Level.NUMBERED and evidence > 0)
        return "similar" if is_alike else "different"
    if level == Level.EQUAL or (
        seen["moved"] > seen["same"] and not seen["more_weight"] + seen["typo"] + seen["short"]
    ):
        return "same"
    if seen["has_gap"]:
        return "similar" if level <= Level.CONTAINED else "different"
    if level == Level.NUMBERED and evidence <= 0:  # else the number is taken for mistyped
        return "different"
    if seen["short"] and not seen["typo"] + seen["less_weight"]:
        return "prefix"
    if seen["few_edits"] >= 1 / 2 and seen["edit_similarity"] > MIN_EDIT_SIMILARITY:
        return "one_edit" if seen["few_edits"] == 1 else "two_edits"
    if level == Level.REWORDED and not seen["typo"]:
        return "one_edit"  # the same words in another order
    if level == Level.CONTAINED and seen["common_prefix"] == 1:
        return "prefix"
    return "different" if level in (Level.OVERLAPPING, Level.DIFFERENT) else "similar"
