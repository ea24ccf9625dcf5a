"""The client for Isopleth, without the service and the estimators.

This module acts as the package `isopleth`, whose submodules it keeps in `isopleth_client/`. So it shares no
file with the full distribution, and removing either leaves the other whole. Where both are installed, Python
takes the full package, since a folder comes before a module of the same name.
"""

from pathlib import Path
from typing import Any

__path__ = [str(Path(__file__).with_name("isopleth_client"))]

from isopleth.algorithms.core.errors import InputError
from isopleth.client import Client, ServiceError

__all__ = ["Client", "InputError", "ServiceError"]


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"isopleth-client has no {name!r}. The estimators and the service come with the package isopleth."
    )
