"""`@name` in place of a model's id in a path: one call is answered by one model, and says which."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import Response, g, request

from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.service.api.requests import caller
from isopleth.service.errors import Problem
from isopleth.service.logs import note
from isopleth.service.operations import aliases, results
from isopleth.service.operations.naming import Naming
from isopleth.service.operations.paging import STAMP_MARK
from isopleth.service.replies.names import Names

MODEL_HEADER = "X-Model-Id"


@dataclass(frozen=True)
class Served:
    """A model as this call sees it."""

    fitted: results.Fitted
    cut: Cut

    @property
    def names(self) -> Names | None:
        """Under `cut`. None if replies are to have no `name`."""
        carried = self.fitted.carried
        naming = alias() or (carried if carried and carried.earlier_names else None)
        return naming.names_under(self.fitted.model, self.cut) if naming else None


def alias() -> Naming | None:
    """The alias by which this call named its model, if it used one."""
    return g.get("alias")


def stamp(naming: Naming) -> str:
    """Ends a cursor that is given out through an alias, so that no caller joins the pages of two tables."""
    return f"{zlib.crc32(repr((naming.model, naming.resolved_cut.settings())).encode()):08x}"


def _refuse_stale_cursor(naming: Naming, reference: str) -> None:
    _, _, given = request.args.get("cursor", "").partition(STAMP_MARK)
    if given and given != stamp(naming):
        detail = f"{reference} has another model or cut than when it gave this cursor."
        raise Problem(409, "alias_changed", f"{detail} Start again from the first page.")


def with_default(cut: Cut) -> Cut:
    return naming.default_for(cut) if (naming := alias()) else cut


def served(model_id: str, cut: Cut = FITTED) -> Served:
    return Served(results.load(caller(), model_id, exists=alias() is not None), with_default(cut))


def for_one_model(answer: Callable[..., Response], model_id: str, **arguments: Any) -> Response:
    """Calls `answer` with the id of the model that `model_id` stands for."""
    if not aliases.is_alias(model_id):
        reply = answer(model_id=model_id, **arguments)
        reply.headers.add(MODEL_HEADER, model_id)
        return reply
    naming = aliases.resolve(caller(), model_id)
    while True:
        g.alias = naming
        note(model=naming.model)
        _refuse_stale_cursor(naming, model_id)
        try:
            reply = answer(model_id=naming.model, **arguments)
        except Problem as problem:
            # While this call was loading the model, the alias may have been switched and the model deleted.
            if problem.status != 404 or (naming := aliases.read(caller(), model_id)).model == g.alias.model:
                raise
        else:
            reply.headers.add(MODEL_HEADER, naming.model)
            return reply
