"""A few words for each cluster, by which a reader can tell it from the others and find it."""

from isopleth.algorithms.plots.scene import Scene
from isopleth.algorithms.quality.traits import TokensTrait, Trait, ValueTrait, describe, telling
from isopleth.algorithms.tables.columns import column_types

MAX_WORDS = 8


def cluster_words(scene: Scene) -> list[list[str]]:
    """Each cluster's words, largest cluster first. They come from the compared text, or else any other."""
    model, labelling = scene.model, scene.labelling

    def find() -> list[list[str]]:
        types, count = column_types(model.records.schema), len(labelling.sizes)
        texts = [name for name, kind in types.items() if kind in ("text", "list", "dict")]
        if not texts or count < 1:
            return [[]] * count
        compared = [name for name in texts if name in model.fields]
        labels = labelling.labels if model.group_of_row is None else labelling.labels[model.group_of_row]
        traits = describe(model.records.select(compared or texts), labels, count, labelling.weights)
        return [_words(telling(own)) for own in traits]

    return labelling.remember("words", find)


def _words(traits: list[Trait]) -> list[str]:
    values = []
    for trait in traits:
        if isinstance(trait, TokensTrait):
            values += [token.value for token in trait.tokens]
        elif isinstance(trait, ValueTrait):
            values.append(trait.value)
    return list(dict.fromkeys(map(str, values)))[:MAX_WORDS]
