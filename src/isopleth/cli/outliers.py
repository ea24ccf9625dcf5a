"""isopleth outliers"""

from typing import Any

import click

from isopleth.cli._file_command import FileCommand, request_options


@click.command(
    "outliers",
    cls=FileCommand,
    algorithm="outliers",
    params=request_options("distance", "group_by", "order_by"),
)
def command(**options: Any) -> None:
    """Rank the records of a file, most outlying first.

    Writes each record's id, score and verdict as CSV. FILE is CSV, xlsx, JSON, NDJSON, Parquet or Arrow,
    plain or gzipped, or - for standard input.

    \b
      isopleth outliers readings.csv --false-alarm-rate 0.01 --with-records
    """
    from isopleth.cli._file_job import run

    run("outliers", {**options, "algorithm": "outliers"})
