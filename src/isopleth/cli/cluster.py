"""isopleth cluster"""

from typing import Any

import click

from isopleth.cli._file_command import FileCommand, JsonValue, distance_options


@click.command("cluster", cls=FileCommand)
@click.option(
    "--algorithm",
    "-a",
    metavar="NAME",
    default="hdbscan",
    help="Such as dbscan or kmeans.  [default: hdbscan]",
)
@distance_options
@click.option("--neighbors", type=click.Choice(["exact", "approximate"]), help="[default: exact]")
@click.option(
    "--reduce", type=JsonValue(), help='Fewer dimensions first: {"method": "pca", "dimensions": 20}.'
)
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
