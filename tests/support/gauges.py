"""Reads /metrics."""

from prometheus_client.parser import text_string_to_metric_families


def samples(api, name):
    """The labels and the value of each series `isopleth_monitor_<name>`."""
    families = text_string_to_metric_families(api.ok("GET", "/metrics").text)
    found = (sample for family in families for sample in family.samples)
    return [(each.labels, each.value) for each in found if each.name == f"isopleth_monitor_{name}"]


def by(label, api, name):
    return {labels.get(label): value for labels, value in samples(api, name)}
