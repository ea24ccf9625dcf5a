"""Chooses the words that distinguish a cluster. Each array has one entry for each word of each cluster."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# A keyword is this many times commoner in its cluster. Words that only reflect style differ by less.
MIN_LIFT = 3
# A stop word that identifies the cluster with this F1 is its subject, as `bill`, `fire` or `c` may be.
SUBJECT_F1 = 0.5
# A stop word this short is nearly always grammar, so it must also have a higher F1 than any other word.
MAX_GRAMMAR_LETTERS = 3


def keyword_scores(share: np.ndarray, elsewhere: np.ndarray, others: np.ndarray) -> np.ndarray:
    """High for a word that is both common in the cluster and rare elsewhere.

    `others` is the number of records outside the cluster. The score is much like the word's term in the
    Kullback-Leibler divergence of the cluster from the rest.
    """
    return (share - elsewhere) * np.log1p(share * (others + 1) / (elsewhere * others + 1))


def keyword_tiers(
    words: pa.Array,
    clusters: np.ndarray,
    share: np.ndarray,
    elsewhere: np.ndarray,
    precision: np.ndarray,
    can_tell: np.ndarray,
) -> np.ndarray:
    """0 for a keyword, 1 for a weaker one, 2 for a stop word. Only a cluster's best tier is shown.

    `precision` is the share of the word's records that are in the cluster. `can_tell` is False for a word
    of only one record, and where the cluster holds all the records.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    # Single letters are what apostrophes leave.
    letters = pc.binary_length(words).to_numpy()
    is_listed = pc.is_in(words, pa.array(ENGLISH_STOP_WORDS, words.type)).to_numpy(zero_copy_only=False)
    is_stop = is_listed | (letters == 1)
    tells = can_tell & (share >= MIN_LIFT * elsewhere)
    f1, best = 2 * share * precision / (share + precision), np.zeros(clusters.max(initial=0) + 1)
    np.maximum.at(best, clusters[~is_stop], f1[~is_stop])
    is_subject = tells & (f1 >= SUBJECT_F1) & ((letters > MAX_GRAMMAR_LETTERS) | (f1 > best[clusters]))
    return np.where(is_stop & ~is_subject, 2, ~tells)
