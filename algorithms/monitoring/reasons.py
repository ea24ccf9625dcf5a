"""Why a record is an outlier, in numbers and in a sentence."""

import math

import numpy as np
import orjson

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.rows import CAUSES

NEW_VALUE = "new_value"
KINDS = (*CAUSES[1:], NEW_VALUE)


def reasons_of(flagged: Batch, fields: list[str], text_fields: list[str]) -> list[list[Json]]:
    readings = flagged.rows["fields"]
    reasons: list[list[Json]] = [[] for _ in readings]
    rows, columns = readings["cause"].nonzero()
    for row, column, reading in zip(
        rows.tolist(), columns.tolist(), readings[rows, columns].tolist(), strict=True
    ):
        reasons[row].append(_of_number(fields[column], *reading))
    if flagged.texts is not None:
        for row, column in np.argwhere(
            flagged.rows["unseen"][:, None] >> np.arange(len(text_fields)) & 1
        ).tolist():
            name, value = text_fields[column], flagged.texts[row, column]
            message = f"{name} is {value!r:.200}, which is new, and new values have been rare."
            reasons[row].append(_reason(name, NEW_VALUE, value, None, message))
    if flagged.records is not None:
        for others, text in zip(reasons, flagged.records.columns[-1].to_pylist(), strict=True):
            named = {reason["field"] for reason in others if reason["kind"] == NEW_VALUE}
            others[:0] = [
                _of_distance(reason) for reason in orjson.loads(text) if reason["field"] not in named
            ]
    return reasons


def _reason(field: str, kind: str | None, value: object, expected: object, message: str) -> Json:
    return {"field": field, "kind": kind, "value": value, "expected": expected, "message": message}


def _of_distance(reason: Json) -> Json:
    nearest = f"the most similar earlier record had {reason['expected']!r:.200}"
    return reason | {"message": f"{reason['field']} is {reason['value']!r:.200}; {nearest}."}


def _of_number(
    name: str, value: float, expected: float, lower: float, upper: float, effect: float, cause: int
) -> Json:
    kind = CAUSES[cause]
    if kind == "combination":
        expected = value - effect if effect else expected
    # Enough digits to tell a small change from a large level.
    gap = abs(effect if kind == "level" else value - expected)
    digits = min(15, 3 + max(0, int(math.log10(abs(expected) / gap)))) if 0 < gap < abs(expected) else 3

    def shown(number: float) -> str:
        return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"

    side = "above" if value > expected else "below"
    usual = f" ({shown(lower)} to {shown(upper)} is usual)" if lower < upper else ""
    if kind == "level" and effect:
        share = (
            f", {abs(effect / expected):.0%}," if 0.01 <= abs(effect / (expected or math.inf)) < 10 else ""
        )
        side = "above" if effect > 0 else "below"
        text = f"has lately been about {abs(effect):.3g}{share} {side} the expected {shown(expected)}"
    elif kind == "spread":
        text = (
            f"has lately varied {effect:.1f} times as much as usual"
            if effect < math.inf
            else "has begun to vary"
        )
    elif kind == "stuck":
        text = f"has been exactly {shown(value)} for {effect:.0f} records, and usually varies"
    elif kind == "combination":
        text = f"is {shown(value)}, where the other fields suggest {shown(expected)}"
    elif kind == "together":
        text = f"jumped to {shown(value)} from about {shown(expected)}, and other fields jumped with it"
    elif kind == "peers":
        text = f"is {shown(value)}, {side} the {shown(expected)} of its peers{usual}"
    elif kind == "rhythm":
        text = "has changed its rhythm"
    else:
        when = " for this time" if kind == "season" else ""
        text = f"is {shown(value)}, {side} the {shown(expected)} expected{when}{usual}"
    return _reason(name, kind, value, expected, f"{name} {text}.")
