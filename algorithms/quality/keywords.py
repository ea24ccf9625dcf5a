"""Chooses the words that tell a cluster from the rest. Arrays have a place for each word of each cluster."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# A word tells a cluster apart if it is this many times commoner there. Manners of speech differ by less.
MIN_LIFT = 3
# The F1 from which a stop word picks the cluster out by itself, and so is its subject: `bill`, `fire`, `c`.
SUBJECT_F1 = 0.5


def keyword_scores(share: np.ndarray, elsewhere: np.ndarray, others: np.ndarray) -> np.ndarray:
    """High for a word that is both common in the cluster and rare among the `others`, which are so many.

    Much like the word's term in the Kullback-Leibler divergence of the cluster from the rest.
    """
    return (share - elsewhere) * np.log1p(share * (others + 1) / (elsewhere * others + 1))


def keyword_tiers(
    words: pa.Array, share: np.ndarray, elsewhere: np.ndarray, precision: np.ndarray, can_tell: np.ndarray
) -> np.ndarray:
    """0 for a word that tells, 1 for a weaker one, 2 for a stop word. Only a cluster's best tier is shown.

    `precision` is the share of the word's records that are in the cluster. A word of one record cannot tell,
    nor can any where there is no other cluster.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    # Single letters are what apostrophes leave.
    is_stop = pc.or_(
        pc.is_in(words, pa.array(ENGLISH_STOP_WORDS, words.type)), pc.equal(pc.binary_length(words), 1)
    ).to_numpy(zero_copy_only=False)
    tells = can_tell & (share >= MIN_LIFT * elsewhere)
    is_subject = tells & (2 * share * precision >= SUBJECT_F1 * (share + precision))
    return np.where(is_stop & ~is_subject, 2, ~tells)
