"""Monitors: named histories that judge each record against those before it."""

from isopleth.service.operations.monitors.gauges import metrics
from isopleth.service.operations.monitors.lifecycle import sweep

__all__ = ["metrics", "sweep"]
