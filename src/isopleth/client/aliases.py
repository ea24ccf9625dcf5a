"""Aliases: lasting names for models."""

from isopleth.client.models import Model
from isopleth.client.resource import Resource


class Alias(Resource):
    """A lasting name for a model. To predict through it, use `client.model("@name")`."""

    collection, key = "/aliases", "name"

    @property
    def cluster_names(self) -> dict[int, str]:
        """The clusters' names, by label."""
        return {int(label): name for label, name in self.info["cluster_names"].items()}


def reference_to(model: Model | Alias | str | None) -> str | None:
    """What the API takes for a model: its id, or `@name`."""
    if isinstance(model, Alias):
        return f"@{model['name']}"
    return model.reference if isinstance(model, Model) else model
