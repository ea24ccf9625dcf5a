"""What is learned from a table. It holds no record's content, and follows the table as that grows."""

from dataclasses import dataclass, field

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.comparison import BLANK, LEVELS, SAME
from isopleth.algorithms.dedup.evidence import RARITIES, Scale
from isopleth.algorithms.dedup.values import Shapes

# Among a handful of records every value looks common, so rare ones are judged as if among this many more.
UNSEEN_RECORDS = 30


def unseen_records(shapes: Shapes) -> np.ndarray:
    """Fewer in a field of short values, such as towns or countries, which non-matches often share."""
    # A digit is harder to guess than a word's next letter.
    letters = shapes.lengths * (1 + shapes.digit_shares)
    return 2 ** np.minimum(0.6 * (letters - 2), np.log2(UNSEEN_RECORDS))


@dataclass(frozen=True)
class Weights:
    """The names of the fields are the keys of the stored state."""

    partners: float  # how many other records share a record's entity, on average
    match: np.ndarray  # (field, level): the m probability, between records of one entity
    evidence: np.ndarray  # (field, level): the match weight, log(m / u)
    filled: np.ndarray  # (field): the share of records with a value
    strangers: np.ndarray  # (field, rarity): the share of non-matches among the pairs with equal values
    implied: np.ndarray  # (field and tier, the same): how far one agreement implies the other in non-matches
    placeholders: np.ndarray  # hashes of values that say nothing
    unseen: np.ndarray | float = UNSEEN_RECORDS  # (field, 1): see `unseen_records`
    pairing: float = 0.0  # log-odds for two records that nothing better has claimed
    joining: float = 0.0  # for one such record and an entity of more
    crowding: float = 0.0  # against two entities of more
    threshold: float = 0.5
    # The index's gram stride, then its joined fields, so that every process finds the same candidates
    layout: np.ndarray = field(default_factory=lambda: np.empty(0))
    edition: int = 1  # of the rules of comparison
    # (field, field): how far a difference in one, between records of one entity, brings one in the other
    together: np.ndarray = field(default_factory=lambda: np.empty(0))
    # For each kind of relative, the field that tells them apart, and (field, level): the log-odds against it
    kin_fields: np.ndarray = field(default_factory=lambda: np.empty(0))
    kin: np.ndarray = field(default_factory=lambda: np.empty(0))

    def scale(self, records: int) -> Scale:
        """Adjusted for term frequency: equal values weigh log(m * records with a value / others with it)."""
        present = np.maximum(self.filled * records, 1)[:, None]
        ceiling = np.log(np.maximum(self.match, self.match[:, [SAME]]) * present)
        ceiling[:, BLANK] = 0
        boost = np.log((1 + self.unseen / 4.0 ** np.arange(RARITIES) / present) / self.strangers)
        width = len(self.match)
        together, kin = self.together.reshape(-1, width), self.kin.reshape(-1, width, LEVELS)
        tables = self.evidence, ceiling, boost, self.implied, together, kin
        prior = np.log(self.partners / max(records - self.partners, 1))
        packed = (np.ascontiguousarray(each, np.float32) for each in tables)
        return Scale(prior, self.kin_fields.astype(np.int32), *packed)

    def state(self) -> Json:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def restore(cls, state: Json) -> "Weights":
        arrays: Json = {
            name: np.array(value) if isinstance(value, list) else value for name, value in state.items()
        }
        return cls(**{**arrays, "placeholders": np.array(state["placeholders"], np.uint64)})
