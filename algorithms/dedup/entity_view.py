"""The questions that a model and a feed both answer about their entities, in the records' ids."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from itertools import filterfalse, islice

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import evaluation, explanation, review
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.grouping import Doubts, Grouping
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.rulings import ruling
from isopleth.algorithms.dedup.table import Table


class EntityView(ABC):
    """Review, explanation and evaluation. It is not safe to share between threads."""

    entities: Entities
    decisions: Decisions
    columns: list[str]  # the compared ones

    @property
    @abstractmethod
    def table(self) -> Table: ...

    @abstractmethod
    def ids_of(self, rows: np.ndarray) -> list[str | int]: ...

    @abstractmethod
    def rows_of(self, ids: list[str | int]) -> np.ndarray:
        """-1 for an unknown id."""

    @abstractmethod
    def contents(self, rows: np.ndarray) -> list[Json]:
        """The records of these rows, with their values as text."""

    @abstractmethod
    def grouping(self, rows: np.ndarray, progress: Progress) -> Grouping:
        """A grouping that holds at least the entities of these rows."""

    @abstractmethod
    def doubts(self) -> Doubts: ...

    def row_named(self, written: str, field: str) -> int:
        if (row := int(self.rows_of([written])[0])) < 0:
            raise InputError(f"No record has the id {written!r:.80}.", field=field, code="unknown_id")
        return row

    def rows_named(self, written: str | None) -> np.ndarray | None:
        """The row of the option `id`, if that was given."""
        return None if written is None else np.array([self.row_named(written, "id")])

    def review(
        self, span: slice, progress: Progress, about: np.ndarray | None = None
    ) -> tuple[list[Json], bool]:
        """That part of the questions, or of those `about` one of some rows, and whether more follow."""
        questions = review.questions(self.table, self.entities, self.doubts, progress)
        if about is not None:
            questions = filterfalse(set(about.tolist()).isdisjoint, questions)
        chosen = list(islice(questions, span.start, span.stop + 1))
        count = span.stop - span.start
        return self._explained(Pairs.of(chosen[:count])), len(chosen) > count

    def explain(self, a: int, b: int, progress: Progress) -> Json:
        return self._with_rule(a, b, self.grouping(np.array([a, b], np.int32), progress))

    def reason(self, row: int, progress: Progress) -> Json | None:
        """The explanation of the row's likeliest merge within its entity or, if it is alone, outside it."""
        grouping = self.grouping(np.array([row], np.int32), progress)
        a, b = grouping.rows[grouping.tree.edges.a], grouping.rows[grouping.tree.edges.b]
        mates = self.entities.members(self.entities.of(np.array([row])))
        partners, mates = (a + b - row)[(a == row) | (b == row)], mates[mates != row]
        if len(mates):
            partners = np.append(partners[np.isin(partners, mates)], mates)
        return self._with_rule(row, int(partners[0]), grouping) if len(partners) else None

    def _with_rule(self, a: int, b: int, grouping: Grouping) -> Json:
        found = ruling(self.table, self.entities, grouping, a, b)
        rule = found and {
            "name": found.name,
            "fields": found.fields,
            "records": self.ids_of(np.array(found.rows)),
        }
        return self._explained(Pairs.of([(a, b)]))[0] | {"rule": rule}

    def _explained(self, pairs: Pairs) -> list[Json]:
        if not len(pairs):
            return []
        sides = list(zip(self.contents(pairs.a), self.contents(pairs.b), strict=True))
        evidence = explanation.explain(self.table, pairs, sides, self.columns)
        named = zip(
            self.ids_of(pairs.a), self.ids_of(pairs.b), self._merged(pairs).tolist(), evidence, strict=True
        )
        return [{"a": a, "b": b, "same": same, **asdict(found)} for a, b, same, found in named]

    def _merged(self, pairs: Pairs) -> np.ndarray:
        return self.entities.of(pairs.a) == self.entities.of(pairs.b)

    def evaluate(self, labelled: LabelledPairs, progress: Progress) -> Json:
        if not len(labelled):
            raise InputError("Send at least one pair {a, b, same}.", field=labelled.path)
        pairs = labelled.rows(self.rows_of)
        places = labelled.distinct(pairs)
        pairs, same = pairs[places], np.array(labelled.same)[places]
        grouping = self.grouping(np.union1d(pairs.a, pairs.b), progress)
        found = evaluation.evaluate(grouping, pairs, same, self._merged(pairs))
        wrong = found.mistakes
        mistakes = zip(
            self.ids_of(pairs.a[wrong]),
            self.ids_of(pairs.b[wrong]),
            same[wrong].tolist(),
            found.probabilities[wrong].round(4).tolist(),
            strict=True,
        )
        return asdict(found.scores) | {
            "pairs": len(pairs),
            "decided": int(np.isin(pairs.codes(), self.decisions.labelled()[0].codes()).sum()),
            "thresholds": list(map(asdict, found.thresholds)),
            "mistakes": [
                dict(zip(("a", "b", "same", "probability"), each, strict=True)) for each in mistakes
            ],
        }
