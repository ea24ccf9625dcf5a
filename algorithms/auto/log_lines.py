"""Recognises a column of log lines, for the automatic distance."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.auto.priors import (
    INSPECTED_RECORDS,
    MAX_LISTED,
    MIN_FIXED_WORDS,
    MIN_LINES_PER_TEMPLATE,
    MIN_MEAN_WORDS,
    SAMPLED_CHARACTERS,
)
from isopleth.algorithms.distances.templates import Templates
from isopleth.algorithms.distances.values import row_numbers
from isopleth.algorithms.tables.headings import suggests
from isopleth.algorithms.tables.profile import ColumnProfile

TIME_OF_DAY = r"\d:\d\d:\d\d"


def are_log_lines(field: ColumnProfile) -> bool:
    """Whether most of its different texts hold a number, and share a template of several words."""
    if field.type != "text" or field.mean_words < MIN_MEAN_WORDS or suggests(field.name, "address"):
        return False
    if field.is_category and field.distinct <= MAX_LISTED:
        return False
    sample = pc.utf8_slice_codeunits(field.distinct_texts(INSPECTED_RECORDS), 0, SAMPLED_CHARACTERS)
    if not _most_hold(sample, r"\d"):
        return False
    words = Templates.learn(sample).fixed_words(sample)
    templates = np.add.reduceat(np.append(words.values, np.uint64(0)), words.offsets[:-1])
    _, template_of_line, sizes = np.unique(templates, return_inverse=True, return_counts=True)
    is_shared = sizes[template_of_line] >= MIN_LINES_PER_TEMPLATE
    if is_shared.mean() <= 0.5:
        return False
    fixed = np.bincount(row_numbers(words.offsets), words.values > 0, len(words))[is_shared].mean()
    if _most_hold(sample, TIME_OF_DAY):
        return bool(fixed >= 1)
    # One template alone would tell no records apart.
    return bool(fixed >= MIN_FIXED_WORDS and np.count_nonzero(sizes >= MIN_LINES_PER_TEMPLATE) > 1)


def _most_hold(texts: pa.Array, pattern: str) -> bool:
    return 2 * pc.sum(pc.match_substring_regex(texts, pattern)).as_py() > len(texts)
