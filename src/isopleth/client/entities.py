"""What a `dedup` model and a feed both answer."""

from typing import TYPE_CHECKING, Any

from isopleth.client.frames import Records, entities_frame, records_body
from isopleth.client.resource import Resource
from isopleth.client.transport import Json

if TYPE_CHECKING:
    import pandas as pd


class Deduplicated(Resource):
    def explain(self, a: str | int, b: str | int) -> Json:
        """Why two records are as near as they are. For deduplication, also the `rule` that decided."""
        return self._transport.json("GET", f"{self.path}/explain", {"a": a, "b": b})

    def review(self, limit: int | None = None) -> "pd.DataFrame":
        """Undecided pairs, those whose answers would teach most first.

        Parameters
        ----------
        limit
            How many to take. All by default.
        """
        return self._transport.frame(self._transport.items(f"{self.path}/review", limit=limit))

    def evaluate(self, pairs: Records, **reading: Any) -> Json:
        """`precision`, `recall` and `f1`, with data frames of the `thresholds` and the `mistakes`.

        Parameters
        ----------
        pairs
            Records of `a`, `b` and `same`: two ids, and whether they are truly one entity.
        """
        reply = self._transport.json("POST", f"{self.path}/evaluate", reading, records_body(pairs))
        return reply | {name: self._transport.frame(reply[name]) for name in ("thresholds", "mistakes")}

    def entities(
        self, *, min_size: int | None = None, newest: str | None = None, **cut: Any
    ) -> "pd.DataFrame":
        """One merged record for each entity, after `entity`, `size` and `members`.

        Parameters
        ----------
        min_size
            Leaves out entities with fewer records.
        newest
            A column of numbers or times. Values then come from the newest record, and are not the commonest.
        cut
            For a model, another `threshold`.
        """
        query = {"min_size": min_size, "newest": newest, **cut}
        return entities_frame(self._transport.table(f"{self.path}/entities", query))
