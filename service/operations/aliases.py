"""Aliases: lasting names for a model, its cut and the names of its clusters."""

import re
import time
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.labelling import NOISE
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.json_text import moment
from isopleth.service.operations import models, results
from isopleth.service.operations.naming import Naming, aligned_with, carried_over, labels_of
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.replies.names import Names
from isopleth.service.store.database import lock
from isopleth.service.store.relations.core import alias_history, aliases

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
IS_NAMED = (aliases.c.team == bindparam("owner")) & (aliases.c.name == bindparam("alias"))
ONE = select(aliases).where(IS_NAMED)
UPDATED_AT = select(aliases.c.updated_at).where(IS_NAMED)
HAS_HAD = (alias_history.c.team == bindparam("owner")) & (alias_history.c.name == bindparam("alias"))
BYTES_PER_NAME = 400


@dataclass(frozen=True)
class AliasFilter:
    model: str | None = option("Only the aliases of this model.", None)


def is_alias(reference: str) -> bool:
    return reference.startswith("@")


def _row(caller: Caller, connection: Connection, name: str) -> Row | None:
    if not NAME.fullmatch(name):
        return None
    return connection.execute(ONE, {"owner": caller.team, "alias": name}).first()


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
            if connection.scalar(UPDATED_AT, {"owner": caller.team, "alias": name}) == known[0]:
                return known[1]
    row = row_of(caller, name)
    naming = Naming.of(row._asdict())
    cache.put(entry, (row.updated_at, naming), BYTES_PER_NAME * (len(naming.names) + 1))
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
    target = resolve(caller, model)
    fitted, key = results.load(caller, target.model), {"owner": caller.team, "alias": name}
    fitted.reserve_passes(2)
    with_model = HAS_HAD & (alias_history.c.model == target.model)
    while True:
        with caller.database.read() as connection:
            current = _row(caller, connection, name)
            had = connection.execute(select(alias_history).where(with_model), key).first()
        if is_alias(model):
            naming = target
        else:
            naming = Naming.of(had._asdict()) if had else _inherited(caller, current, fitted)
        values = _as_asked(naming, fitted, cut, names).stored() | {"team": caller.team, "name": name}
        with caller.database.write() as connection:
            lock(connection, "alias", caller.team, name)
            if _row(caller, connection, name) != current:
                continue  # what it would inherit has changed
            models.hold(caller, connection, target.model)
            connection.execute(delete(alias_history).where(with_model), key)
            connection.execute(insert(alias_history), values)
            values["updated_at"] = time.time()
            if current:
                connection.execute(update(aliases).where(IS_NAMED).values(values), key)
            else:
                connection.execute(insert(aliases), values | {"created_at": values["updated_at"]})
            stored = connection.execute(ONE, key).one()
        caller.service.recent.outlast()
        return shown(stored), current is None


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


def _as_asked(naming: Naming, fitted: results.Fitted, cut: Cut | None, names: Names | None) -> Naming:
    naming = naming if cut is None else naming.recut(fitted.model, cut)
    labels = labels_of(fitted.model, naming.resolved_cut)
    if names is None:
        return naming
    if absent := set(names).difference(labels, [NOISE]):
        listed = ", ".join(map(str, sorted(labels)[:40])) + (" and more" if len(labels) > 40 else "")
        detail = f"This cut has no cluster {min(absent)}. Its labels are: {listed or 'none'}; -1 is noise."
        raise InputError(detail, field=f"cluster_names.{min(absent)}")
    return replace(naming, names=names)


def shown(row: Row) -> Json:
    facts = {name: getattr(row, name) for name in ("name", "model", "cut", "cluster_names")}
    return facts | {"created_at": moment(row.created_at), "updated_at": moment(row.updated_at)}


def listed(caller: Caller, wanted: AliasFilter, page: Page) -> Json:
    query = select(aliases).where(aliases.c.team == caller.team)
    if wanted.model:
        query = query.where(aliases.c.model == resolve(caller, wanted.model).model)
    with caller.database.read() as connection:
        return page_of(connection, query, aliases.c.name, page, shown)


def remove(caller: Caller, name: str) -> None:
    key = {"owner": caller.team, "alias": name}
    with caller.database.write() as connection:
        lock(connection, "alias", caller.team, name)
        if not connection.execute(delete(aliases).where(IS_NAMED), key).rowcount:
            raise not_found("alias", name)
        connection.execute(delete(alias_history).where(HAS_HAD), key)
    caller.service.recent.outlast()
