"""Distances between the tokens of texts, the items of lists and the keys of dicts."""

import re
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Part, Ragged
from isopleth.algorithms.distances.metric import Learned, Learning, Metric, RecordError
from isopleth.algorithms.distances.text import normalized
from isopleth.algorithms.distances.text_comparers import Overlap
from isopleth.algorithms.distances.tokens import (
    Bags,
    counted,
    entry_lists,
    grams,
    item_bags,
    pooled,
    string_ids,
    words,
)
from isopleth.algorithms.distances.values import MAX_MAGNITUDE, numbers, offsets_of, row_numbers
from isopleth.algorithms.tables.columns import column_type


class BagMetric(Metric):
    accepts = frozenset({"text", "list", "dict"})
    weighted: ClassVar[bool] = True
    cosine: ClassVar[bool] = False

    tokens: str = option("How text is split: `words`, or `chars:N` for every N characters in a row.", "words")
    stop_words: Literal["english"] | tuple[str, ...] | None = option(
        "Words, items or keys to leave out: a list, or `english`.", None
    )
    fold_case: bool | None = option("Ignore case. Null ignores it in text, but not in lists or dicts.", None)
    fold_accents: bool = option("Ignore accents, and read ligatures and wide forms as plain letters.", False)

    @property
    def memory_per_byte(self) -> int:
        return 10 if self.tokens == "words" else 64

    def check(self, columns: pa.Table) -> None:
        if not re.fullmatch("words|chars:[1-9][0-9]?", self.tokens):
            raise InputError(
                f"tokens must be 'words', or 'chars:N' with N from 1 to 99, not {self.tokens!r:.80}.",
                field="tokens",
            )
        if self.stop_words and self.tokens != "words":
            raise InputError("stop_words needs tokens to be 'words'.", field="stop_words")
        self._check_counts(columns)

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        if not self.stop_words:
            return {}
        listed: Any = self.stop_words
        if listed == "english":
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            listed = ENGLISH_STOP_WORDS
        strings = pa.array(list(listed), pa.large_string())
        as_words = words(strings, fold_case=self.fold_case is not False, fold_accents=self.fold_accents)
        as_items = normalized(strings, fold_case=bool(self.fold_case), fold_accents=self.fold_accents)
        return {"stop_ids": np.union1d(as_words.values, string_ids(as_items))}

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        bags = self.bags(columns, learned)
        weights = self.weights(bags, learned) if self.weighted else None
        return [Overlap(self.cosine).part(Ragged(bags.offsets, bags.ids), weights)]

    def weights(self, bags: Bags, learned: Learned) -> np.ndarray:
        return bags.counts

    def bags(self, columns: pa.Table, learned: Learned) -> Bags:
        self._check_counts(columns)
        bags = pooled([self._field_bags(column) for column in columns.columns])
        if "stop_ids" in learned:
            return bags.where(~pc.is_in(bags.ids, pa.array(learned["stop_ids"])).to_numpy(False))
        return bags

    def _field_bags(self, column: pa.ChunkedArray) -> Bags:
        if column_type(column.type) != "text":
            return item_bags(column, fold_case=bool(self.fold_case), fold_accents=self.fold_accents)
        folding = {"fold_case": self.fold_case is not False, "fold_accents": self.fold_accents}
        if self.tokens == "words":
            return counted(words(column, **folding))
        return counted(grams(normalized(column, **folding), int(self.tokens.removeprefix("chars:"))))

    def _check_counts(self, columns: pa.Table) -> None:
        for name, column in zip(columns.column_names, columns.columns, strict=True):
            if self.weighted and column_type(column.type) == "dict":
                rows = entry_lists(column)
                counts = numbers(rows.flatten().flatten()[1])
                if len(
                    bad := np.flatnonzero(np.isfinite(counts) & ((counts < 0) | (counts > MAX_MAGNITUDE)))
                ):
                    raise RecordError(
                        row_numbers(offsets_of(rows))[bad[0]],
                        f"{name!r} holds {counts[bad[0]]:g}, but {self.name} needs values from 0 to "
                        f"{MAX_MAGNITUDE:g}. Use cosine for values with a sign.",
                    )


class Jaccard(BagMetric):
    """The share of two records' distinct tokens that only one of them has."""

    name = "jaccard"
    weighted = False


class WeightedJaccard(BagMetric):
    """As jaccard, but a token counts as often as it occurs, and a dict's key as much as its value."""

    name = "weighted_jaccard"


class TfidfCosine(BagMetric):
    """One minus the cosine of the token counts, with tokens that are rare in the dataset weighing more."""

    name = "tfidf_cosine"
    cosine = True

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        learned = super().learn(columns, how)
        bags, rows = self.bags(columns, learned), columns.num_rows
        vocabulary, frequencies = np.unique(bags.ids, return_counts=True)
        if how.copies is not None:
            frequencies = np.bincount(
                vocabulary.searchsorted(bags.ids), how.copies.repeat(np.diff(bags.offsets))
            )
            rows = int(how.copies.sum())
        # "holders" is the name under which models store the document frequencies.
        return {**learned, "vocabulary": vocabulary, "holders": frequencies, "rows": rows}

    def weights(self, bags: Bags, learned: Learned) -> np.ndarray:
        if not len(bags.ids):
            return bags.counts
        frequencies = np.zeros(len(bags.ids))
        if len(vocabulary := learned["vocabulary"]):
            places = np.searchsorted(vocabulary[:-1], bags.ids)
            frequencies = learned["holders"][places] * (vocabulary[places] == bags.ids)
        # Dividing by the row's largest count makes rescaled copies equal, and keeps squares in range.
        sizes = np.diff(bags.offsets)
        largest = np.maximum.reduceat(bags.counts, bags.offsets[:-1][sizes > 0]).repeat(sizes[sizes > 0])
        return bags.counts / largest * (np.log((1 + learned["rows"]) / (1 + frequencies)) + 1)
