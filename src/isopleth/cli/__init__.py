"""The command line. `--help` imports every command, so they import what is slow inside their functions."""

import os

import click

from isopleth.algorithms.core.machine import usable_cores
from isopleth.cli import keys
from isopleth.cli.file_commands import cluster, dedup, outliers
from isopleth.cli.remote_commands import aliases, datasets, models, predict
from isopleth.cli.service_commands import api, migrate_command, serve, worker


@click.group(
    commands=[
        cluster,
        dedup,
        outliers,
        serve,
        api,
        worker,
        migrate_command,
        keys.command,
        aliases,
        datasets,
        models,
        predict,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="isopleth")
def main() -> None:
    """Clustering, deduplication and outlier checks, with any distance."""
    # Arrow and BLAS read this as they load. Without it they would ignore a container's CPU limit.
    os.environ.setdefault("OMP_NUM_THREADS", str(usable_cores()))
