"""Aliases: lasting names for a model, its cut and the names of its clusters."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Row

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.labelling import NOISE
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, first_few, not_found
from isopleth.service.json_text import moment
from isopleth.service.operations import models, results
from isopleth.service.operations.naming import Naming, aligned_with, carried_over, labels_of
from isopleth.service.operations.paging import Page
from isopleth.service.replies.names import Names
from isopleth.service.store import alias_rows
from isopleth.service.store.database import lock

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
MAX_NAMES = 10_000
BYTES_PER_NAME = 400


@dataclass(frozen=True)
class AliasFilter:
    model: str | None = option("Only the aliases of this model.", None)


def is_alias(reference: str) -> bool:
    return reference.startswith("@")


def _row(caller: Caller, connection: Connection, name: str) -> Row | None:
    return alias_rows.by_name(connection, caller.team, name) if NAME.fullmatch(name) else None


def row_of(caller: Caller, name: str) -> Row:
    with caller.database.read() as connection:
        if (row := _row(caller, connection, name)) is None:
            raise not_found("alias", name)
    return row


def read(caller: Caller, reference: str) -> Naming:
    """What `@name` stands for now. It is one row, so it is never half switched."""
    name, cache = reference[1:], caller.service.cache
    # Thousands of names take longer to read than a prediction does, so they are read only after a change.
    if known := cache.peek(entry := ("alias", caller.team, name)):
        with caller.database.read() as connection:
            if alias_rows.updated_at(connection, caller.team, name) == known[0]:
                return known[1]
    row = row_of(caller, name)
    naming = Naming.of(row._asdict())
    cache.put(
        entry, (row.updated_at, naming), BYTES_PER_NAME * (len(naming.names) + len(naming.earlier_names) + 1)
    )
    return naming


def resolve(caller: Caller, reference: str) -> Naming:
    """What a model's id or `@name` stands for. A call asks once, and then keeps to the answer."""
    if not is_alias(reference):
        return Naming(reference)
    return caller.service.recent.get(("alias", caller.team, reference), lambda: read(caller, reference))


def put(caller: Caller, name: str, model: str, cut: Cut | None, names: Names | None) -> tuple[Json, bool]:
    """The alias, and whether it is new. On return, every process answers with it."""
    if not NAME.fullmatch(name):
        detail = "An alias has up to 64 letters, digits, '.', '_' and '-', and begins with a letter or digit."
        raise InputError(f"{detail} The @ goes only where it stands for a model.", field="name")

    def asked(current: Row | None) -> Naming:
        # Read afresh, since the alias to copy may be this one.
        copied = read(caller, model) if is_alias(model) else None
        fitted = _fitted(caller, copied.model if copied else model)
        naming = copied or _last_with(caller, name, model) or _inherited(caller, current, fitted)
        naming = naming if cut is None else naming.recut(fitted.model, cut)
        naming = naming if names is None else naming.with_names(fitted.model, names)
        return _checked(naming, fitted, names or ())

    return _change(caller, name, asked)


def rename_clusters(
    caller: Caller, name: str, changes: Mapping[int, str | None], if_model: str | None, if_cut: Cut | None
) -> Json:
    """Sets or, with None, removes the names of these clusters. The others keep theirs."""

    def asked(current: Row | None) -> Naming:
        if current is None:
            raise not_found("alias", name)
        naming = Naming.of(current._asdict())
        if if_model not in (None, naming.model) or if_cut not in (None, naming.cut):
            detail = f"@{name} has another model or cut by now, so its labels mean other clusters."
            raise Problem(409, "alias_changed", f"{detail} Nothing was saved.")
        fitted = _fitted(caller, naming.model)
        naming = naming.renamed(fitted.model, changes)
        if len(naming.names) > MAX_NAMES:
            raise InputError(f"An alias has at most {MAX_NAMES:,} names.", field="cluster_names")
        return _checked(naming, fitted, changes)

    return _change(caller, name, asked)[0]


def _change(caller: Caller, name: str, asked: Callable[[Row | None], Naming]) -> tuple[Json, bool]:
    """Stores what `asked` makes of the alias's present row. Gives the alias, and whether it is new.

    `asked` may be slow, so it runs under no lock. If the alias has changed meanwhile, it runs again.
    """
    while True:
        with caller.database.read() as connection:
            current = _row(caller, connection, name)
        naming = asked(current)
        with caller.database.write() as connection:
            lock(connection, "alias", caller.team, name)
            if _row(caller, connection, name) != current:
                continue
            models.hold(caller, connection, naming.model)
            stored = alias_rows.save(connection, caller.team, name, naming.stored())
        caller.service.recent.outlast()
        return shown(stored), current is None


def _fitted(caller: Caller, model_id: str) -> results.Fitted:
    fitted = results.load(caller, model_id)
    fitted.reserve_passes(2)
    return fitted


def _last_with(caller: Caller, name: str, model_id: str) -> Naming | None:
    with caller.database.read() as connection:
        row = alias_rows.last_with(connection, caller.team, name, model_id)
    return Naming.of(row._asdict()) if row else None


def _inherited(caller: Caller, row: Row | None, fitted: results.Fitted) -> Naming:
    """The cut and names for a model that the alias has never had."""
    earlier = aligned_with(fitted.row)
    if not (row and earlier and earlier.model == row.model):
        return fitted.carried or Naming(fitted.row.id)
    # The alias as it is now, which may have other names than the fit copied, and another cut.
    current = Naming.of(row._asdict())
    if current.resolved_cut != earlier.resolved_cut:
        names = current.names_under(results.load(caller, row.model).model, earlier.resolved_cut)
        current = replace(current, names=names)
    return carried_over(current, fitted.row.id, fitted.model)


def _checked(naming: Naming, fitted: results.Fitted, named_labels: Iterable[int]) -> Naming:
    """Refuses a cut that the model does not have, and a label that the cut does not have."""
    labels = labels_of(fitted.model, naming.resolved_cut)
    if absent := set(named_labels).difference(labels, [NOISE]):
        listed = first_few(sorted(labels), 40) or "none"
        detail = f"This cut has no cluster {min(absent)}. Its labels are: {listed}; -1 is noise."
        raise InputError(detail, field=f"cluster_names.{min(absent)}")
    return naming


def shown(row: Row) -> Json:
    facts = {name: getattr(row, name) for name in ("name", "model", "cut", "cluster_names")}
    return facts | {"created_at": moment(row.created_at), "updated_at": moment(row.updated_at)}


def listed(caller: Caller, wanted: AliasFilter, page: Page) -> Json:
    model_id = resolve(caller, wanted.model).model if wanted.model else None
    with caller.database.read() as connection:
        return page.by_column(
            alias_rows.listed(connection, caller.team, page.keyset, model_id), "name", shown
        )


def remove(caller: Caller, name: str) -> None:
    with caller.database.write() as connection:
        lock(connection, "alias", caller.team, name)
        if not alias_rows.erase(connection, caller.team, name):
            raise not_found("alias", name)
    caller.service.recent.outlast()
