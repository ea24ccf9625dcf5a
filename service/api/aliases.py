"""/v1/aliases"""

from isopleth.algorithms.core.state import Json
from isopleth.service.api.requests import caller
from isopleth.service.api.resource import Resource
from isopleth.service.operations import aliases
from isopleth.service.operations.aliases import AliasFilter
from isopleth.service.operations.paging import Page
from isopleth.service.schemas.aliases import Alias, AliasSettings, NewClusterNames
from isopleth.service.schemas.common import page_of

blueprint = Resource("aliases", "Lasting names for models. `@name` stands wherever a model's id does.")
ALIAS = "/v1/aliases/<name>"


@blueprint.call("PUT", ALIAS, {200: Alias, 201: Alias}, body=AliasSettings, errors=[409])
def put_alias(name: str, body: Json) -> tuple[Json, int]:
    """Create an alias, or switch it to another model

    Once this has replied, every call gets the new model, cut and names.
    """
    alias, is_new = aliases.put(caller(), name, body["model"], body["cut"], body["cluster_names"])
    return alias, 201 if is_new else 200


@blueprint.call("PATCH", ALIAS, {200: Alias}, body=NewClusterNames, errors=[409])
def rename_clusters(name: str, body: Json) -> Json:
    """Name some of an alias's clusters, and keep the other names

    Callers who name different clusters at the same time do not undo each other's work.
    """
    return aliases.rename_clusters(
        caller(), name, body["cluster_names"], body.get("if_model"), body["if_cut"]
    )


@blueprint.call(
    "GET", "/v1/aliases", {200: page_of(Alias)}, query={"wanted": AliasFilter, "page": Page}, errors=[404]
)
def list_aliases(wanted: AliasFilter, page: Page) -> Json:
    """List the aliases, by name"""
    return aliases.listed(caller(), wanted, page)


@blueprint.call("GET", ALIAS, {200: Alias})
def get_alias(name: str) -> Json:
    """Read an alias"""
    return aliases.shown(aliases.row_of(caller(), name))


@blueprint.call("DELETE", ALIAS, {204: None})
def delete_alias(name: str) -> None:
    """Delete an alias, and leave its model"""
    aliases.remove(caller(), name)
