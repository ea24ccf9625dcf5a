"""Aliases: lasting names for models."""

from collections.abc import Mapping
from typing import Self

from isopleth.client.frames import json_body
from isopleth.client.models import Model
from isopleth.client.resource import Resource


class Alias(Resource):
    """A lasting name for a model. To predict through it, use `client.model("@name")`."""

    collection, key = "/aliases", "name"

    @property
    def cluster_names(self) -> dict[int, str]:
        """The clusters' names, by label."""
        return {int(label): name for label, name in self.info["cluster_names"].items()}

    def rename_clusters(self, cluster_names: Mapping[int, str | None]) -> Self:
        """Name some clusters, and keep the other names.

        If the alias has had another model or cut since `info` was read, the labels would mean other clusters.
        Nothing changes then, and the `ServiceError` has the code `alias_changed`.

        Parameters
        ----------
        cluster_names
            The new names, by label. None removes a name.
        """
        names = {str(label): name for label, name in cluster_names.items()}
        body = {"cluster_names": names, "if_model": self["model"], "if_cut": self["cut"]}
        self.info = self._transport.json("PATCH", self.path, body=json_body(body))
        return self


def reference_to(model: Model | Alias | str | None) -> str | None:
    """What the API takes for a model: its id, or `@name`."""
    if isinstance(model, Alias):
        return f"@{model['name']}"
    return model.reference if isinstance(model, Model) else model
