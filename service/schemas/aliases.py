"""Aliases."""

import re
from typing import Any, ClassVar

from marshmallow import fields, post_load

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.service.operations.aliases import MAX_NAMES
from isopleth.service.operations.name_search import MAX_NAME_LENGTH
from isopleth.service.replies.names import names_in
from isopleth.service.schemas.common import EXAMPLE_ID, EXAMPLE_TIME, about, timestamp
from isopleth.service.schemas.declared import Body, Reply, Shaped, object_of
from isopleth.service.schemas.models import ID

LABEL = re.compile(r"-1|0|[1-9][0-9]{0,8}")
INHERITED = (
    "If omitted: as when the alias last stood for this model, or else as the fit's `align_with` carried over."
)
CUT = {**object_of(Cut), "type": ["object", "null"]}
NAME = {"type": "string", "minLength": 1, "maxLength": MAX_NAME_LENGTH}
BY_LABEL = {
    "type": "object",
    "propertyNames": {"pattern": f"^({LABEL.pattern})$"},
    "maxProperties": MAX_NAMES,
}


class AliasSettings(Body):
    model = fields.String(required=True, validate=ID, **about("A model's id, or another `@name` to copy."))
    cut = Shaped(
        CUT | {"description": f"The cut for calls that give none. `{{}}` is the model's own. {INHERITED}"}
    )
    cluster_names = Shaped(
        BY_LABEL
        | {
            "type": ["object", "null"],
            "additionalProperties": NAME,
            "description": "All the names, by label under that cut. -1 is noise, and `{}` clears them. "
            + INHERITED,
        }
    )

    example: ClassVar = {"model": EXAMPLE_ID, "cluster_names": {"0": "commuters", "1": "tourists"}}

    @post_load
    def _typed(self, body: Json, **_: Any) -> Json:
        names = body.get("cluster_names")
        return body | {"cut": _cut(body, "cut"), "cluster_names": None if names is None else _names(names)}


class NewClusterNames(Body):
    cluster_names = Shaped(
        BY_LABEL
        | {
            "additionalProperties": NAME | {"type": ["string", "null"]},
            "description": "The names to change, by label. Null removes a name. Other clusters keep theirs.",
        },
        required=True,
        allow_none=False,
    )
    if_model = fields.String(
        allow_none=True, **about("A model's id. If the alias stands for another by now, the reply is 409.")
    )
    if_cut = Shaped(
        CUT | {"description": "The alias's `cut` as you read it. If it has another by now, the reply is 409."}
    )

    example: ClassVar = {"cluster_names": {"1": "tourists"}, "if_model": EXAMPLE_ID, "if_cut": {}}

    @post_load
    def _typed(self, body: Json, **_: Any) -> Json:
        names = _names(body["cluster_names"], nullable=True)
        return body | {"if_cut": _cut(body, "if_cut"), "cluster_names": names}


def _cut(body: Json, field: str) -> Cut | None:
    if (cut := body.get(field)) is None:
        return None
    if not isinstance(cut, dict):
        raise InputError(f'{field} must be an object, such as {{"cut": "count", "k": 5}}.', field=field)
    return parse(Cut, cut, f"{field}.")


def _names(names: Any, *, nullable: bool = False) -> dict[int, str]:
    if not isinstance(names, dict) or len(names) > MAX_NAMES:
        detail = f'cluster_names must be an object of up to {MAX_NAMES:,} names, such as {{"0": "tourists"}}.'
        raise InputError(detail, field="cluster_names")
    for label, name in names.items():
        if not LABEL.fullmatch(label):
            detail = f'{label!r:.80} is not a label. Write {{"0": "tourists"}}.'
            raise InputError(detail, field="cluster_names")
        is_text = isinstance(name, str) and 0 < len(name) <= MAX_NAME_LENGTH and "\0" not in name
        if not (is_text or (nullable and name is None)):
            detail = f"A cluster's name is text of 1 to {MAX_NAME_LENGTH} characters, with no NUL."
            raise InputError(detail, field=f"cluster_names.{label}")
    return names_in(names)


class Alias(Reply):
    name = fields.String(required=True)
    model = fields.String(required=True)
    cut = fields.Dict(required=True, **about("The cut for calls that give none. Empty for the model's own."))
    cluster_names = fields.Dict(values=fields.String(), required=True)
    created_at, updated_at = timestamp(), timestamp()

    example: ClassVar = {
        "name": "segments",
        "cut": {},
        **AliasSettings.example,
        **dict.fromkeys(("created_at", "updated_at"), EXAMPLE_TIME),
    }
