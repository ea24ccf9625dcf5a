"""The settings of deduplication, which a model and a feed share."""

from dataclasses import dataclass

from isopleth.algorithms.core.options import option
from isopleth.algorithms.dedup.priors import DEFAULT_THRESHOLD, MIN_PROBABILITY


@dataclass(frozen=True)
class DedupSettings:
    fields: list | None = option(
        'The columns to compare, each a name or such as {"field": "amount", "as": "number"}. '
        "All but the id if omitted.",
        None,
    )
    source_field: str | None = option(
        "A column of sources: an entity has one record from each at most.", None
    )
    threshold: float | None = option(
        f"The probability that a match needs; {DEFAULT_THRESHOLD} if omitted.",
        None,
        minimum=MIN_PROBABILITY,
        maximum=1,
    )
    match_on: list | None = option(
        'Lists of columns, as in [["tax_id"], ["email", "dob"]]. Records that are equal in all of one list '
        "are one entity.",
        None,
    )
    must_agree: list | None = option(
        "Columns in which the records of an entity may not differ. Blanks are allowed.", None
    )
