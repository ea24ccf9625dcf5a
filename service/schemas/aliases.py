"""Aliases."""

import re
from typing import Any, ClassVar

from marshmallow import fields, post_load

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.service.replies.names import names_in
from isopleth.service.schemas.common import EXAMPLE_ID, EXAMPLE_TIME, about, timestamp
from isopleth.service.schemas.declared import Body, Reply, Shaped, object_of
from isopleth.service.schemas.models import ID

LABEL = re.compile(r"-1|0|[1-9][0-9]{0,8}")
MAX_NAMES, MAX_NAME_LENGTH = 10_000, 200
INHERITED = "Left out, it is as the alias last had it with this model, or as `align_with` carried it over."
CUT = {
    **object_of(Cut),
    "type": ["object", "null"],
    "description": f"The cut that applies when a call gives none; `{{}}` is the model's own. {INHERITED}",
}
NAMES = {
    "type": ["object", "null"],
    "propertyNames": {"pattern": f"^({LABEL.pattern})$"},
    "additionalProperties": {"type": "string", "minLength": 1, "maxLength": MAX_NAME_LENGTH},
    "maxProperties": MAX_NAMES,
    "description": f"By label under that cut; -1 is noise, and `{{}}` clears them. {INHERITED}",
}


class AliasSettings(Body):
    model = fields.String(required=True, validate=ID, **about("A model's id, or another `@name` to copy."))
    cut = Shaped(CUT)
    cluster_names = Shaped(NAMES)

    example: ClassVar = {"model": EXAMPLE_ID, "cluster_names": {"0": "commuters", "1": "tourists"}}

    @post_load
    def _typed(self, body: Json, **_: Any) -> Json:
        if (cut := body.get("cut")) is not None:
            if not isinstance(cut, dict):
                raise InputError('cut must be an object, such as {"cut": "count", "k": 5}.', field="cut")
            body["cut"] = parse(Cut, cut, "cut.")
        if (names := body.get("cluster_names")) is not None:
            _check_names(names)
            body["cluster_names"] = names_in(names)
        return body


def _check_names(names: Any) -> None:
    if not isinstance(names, dict) or len(names) > MAX_NAMES:
        detail = f'cluster_names must be an object of up to {MAX_NAMES:,} names, such as {{"0": "tourists"}}.'
        raise InputError(detail, field="cluster_names")
    for label, name in names.items():
        if not LABEL.fullmatch(label):
            raise InputError(
                f'{label!r:.80} is not a label. Write {{"0": "tourists"}}.', field="cluster_names"
            )
        if not (isinstance(name, str) and 0 < len(name) <= MAX_NAME_LENGTH and "\0" not in name):
            detail = f"A cluster's name is text of 1 to {MAX_NAME_LENGTH} characters, with no NUL."
            raise InputError(detail, field=f"cluster_names.{label}")


class Alias(Reply):
    name = fields.String(required=True)
    model = fields.String(required=True)
    cut = fields.Dict(required=True, **about("Empty for the model's own."))
    cluster_names = fields.Dict(values=fields.String(), required=True)
    created_at, updated_at = timestamp(), timestamp()

    example: ClassVar = {
        "name": "segments",
        "cut": {},
        **AliasSettings.example,
        **dict.fromkeys(("created_at", "updated_at"), EXAMPLE_TIME),
    }
