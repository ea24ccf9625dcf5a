"""The types of plain data: what callers write, and what is stored."""

from typing import Any

Json = dict[str, Any]
# Nested dicts with text keys, and lists, whose leaves are JSON values, numpy arrays or Arrow arrays.
State = dict[str, Any]
