"""isopleth cluster"""

from typing import Any

import click

from isopleth.algorithms.core.options import declared
from isopleth.algorithms.core.request import Request
from isopleth.cli._file_command import FileCommand, request_options

FIELDS = [name for name in declared(Request) if name != "params"]


@click.command("cluster", cls=FileCommand, params=request_options(*FIELDS))
def command(**options: Any) -> None:
    """Cluster the records of a file.

    Writes each record's id and label as CSV. FILE is CSV, xlsx, JSON, NDJSON, Parquet or Arrow, plain or
    gzipped, or - for standard input. Every parameter of the algorithm and of a cut is an option:

    \b
      isopleth cluster points.csv --min-cluster-size 25
      isopleth cluster points.csv --algorithm dbscan --eps 0.3
      isopleth cluster points.csv --cut count --k 4 --plot clusters.png
    """
    from isopleth.cli._file_job import run

    run("labels", options)
