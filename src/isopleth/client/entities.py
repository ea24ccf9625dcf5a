"""What a `dedup` model and a feed both answer."""

from typing import TYPE_CHECKING, Any

from isopleth.algorithms.core.state import Json
from isopleth.client.frames import Records, entities_frame, records_body
from isopleth.client.resource import Resource

if TYPE_CHECKING:
    import pandas as pd


class Deduplicated(Resource):
    def explain(self, a: str | int, b: str | int) -> Json:
        """Why two records are as near as they are.

        Gives each term's part of the distance or, for deduplication, each field's evidence and the `rule`
        that decided.

        Parameters
        ----------
        a, b
            The ids of the two records.
        """
        return self._transport.json("GET", f"{self.path}/explain", {"a": a, "b": b})

    def review(self, limit: int | None = None) -> "pd.DataFrame":
        """The undecided pairs, starting with those whose answers would teach the model most.

        Parameters
        ----------
        limit
            The most to return. All by default.
        """
        return self._transport.frame(self._transport.items(f"{self.path}/review", limit=limit))

    def search(self, words: str = "", *, limit: int | None = 100, **options: Any) -> list[Json]:
        """Find entities by the words of their records. The largest come first, with their `members`.

        Parameters
        ----------
        words
            One of the entity's records must have all of these.
        limit
            The most to return, or None for all.
        options
            `min_size`, `newest`, `max_members`, or the `id` of a record whose entity is wanted.
        """
        return self._transport.items(f"{self.path}/search", {"search": words, **options}, limit)

    def evaluate(self, pairs: Records, **reading: Any) -> Json:
        """Measure the entities against pairs whose truth is known.

        Returns `precision`, `recall` and `f1`, and tables of the `thresholds` and the `mistakes`.

        Parameters
        ----------
        pairs
            Records of `a`, `b` and `same`: two ids, and whether they are truly one entity.
        reading
            The options for a file, such as `header` and `charset`.
        """
        reply = self._transport.json("POST", f"{self.path}/evaluate", reading, records_body(pairs))
        return reply | {name: self._transport.frame(reply[name]) for name in ("thresholds", "mistakes")}

    def entities(
        self, *, min_size: int | None = None, newest: str | None = None, **cut: Any
    ) -> "pd.DataFrame":
        """One merged record for each entity. Its first columns are `entity`, `size` and `members`.

        Parameters
        ----------
        min_size
            Leaves out entities with fewer records.
        newest
            A column of numbers or times. A merged record then takes its values from the newest member,
            instead of the commonest values.
        cut
            For a model, another `threshold` than the fit's.
        """
        query = {"min_size": min_size, "newest": newest, **cut}
        return entities_frame(self._transport.table(f"{self.path}/entities", query))
