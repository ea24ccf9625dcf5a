"""The command line's client."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from isopleth.client import Client


@contextmanager
def connected(url: str | None, refusal: type[Exception] = click.ClickException) -> Iterator["Client"]:
    """What the service refuses is raised as `refusal`."""
    from isopleth.client import Client, ServiceError

    try:
        with Client(url, frames=False) as client:
            yield client
    except ServiceError as error:
        needs_key = error.code == "unauthorized"
        raise refusal("Set ISOPLETH_API_KEY to a valid key." if needs_key else error.detail) from None
