"""Monitors: named histories that judge each record against those before it."""

from isopleth.service.operations.monitors.gauges import metrics

__all__ = ["metrics"]
