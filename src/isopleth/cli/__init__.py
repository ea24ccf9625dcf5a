"""The command line. Each module of this package that defines `command` is the command of that name.

`--help` imports them all, so they import what is slow inside their functions.
"""

import os
from importlib import import_module

import click

from isopleth.algorithms.core.discovery import module_names
from isopleth.algorithms.core.machine import usable_cores


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return module_names(__name__)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), "command", None)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="isopleth")
def main() -> None:
    """Clustering, deduplication and outlier checks, with any distance."""
    # Arrow and BLAS size their thread pools by this as they load, and else by the host's cores.
    os.environ.setdefault("OMP_NUM_THREADS", str(usable_cores()))
