"""isopleth dedup"""

from typing import Any

import click

from isopleth.cli._file_command import FileCommand


@click.command("dedup", cls=FileCommand, algorithm="dedup")
def command(**options: Any) -> None:
    """Find the records of a file that are the same thing.

    Writes each record's id and label as CSV; duplicates share a label. FILE is CSV, xlsx, JSON, NDJSON,
    Parquet or Arrow, plain or gzipped, or - for standard input.

    \b
      isopleth dedup customers.csv --fields name,address,phone --threshold 0.9
    """
    from isopleth.cli._file_job import run

    run("labels", {**options, "algorithm": "dedup"})
