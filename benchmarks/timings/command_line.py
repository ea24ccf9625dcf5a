"""Each command on a CSV file, from the interpreter's start to the last line of output."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.clock import Clock, measured_command
from benchmarks.record_sets import as_file, points
from tests.support.people import people
from tests.support.service import running_service


def run(clock: Clock) -> None:
    with TemporaryDirectory() as folder, running_service() as api:
        numbers, persons = Path(folder, "points.csv"), Path(folder, "people.csv")
        halves = Path(folder, "a.csv"), Path(folder, "b.csv")
        commands = {
            "cluster": ["cluster", numbers],
            "cluster --url": ["cluster", numbers, "--url", api.url],
            "cluster --plot": ["cluster", numbers, "--plot", Path(folder, "plot.png")],
            "dedup": ["dedup", persons],
            "dedup --merged": ["dedup", persons, "--merged"],
            "dedup a.csv b.csv": ["dedup", *halves],
            "outliers": ["outliers", numbers],
        }
        for rows, rng in clock.rounds("command line"):
            numbers.write_bytes(as_file(points(rows, rng), "csv"))
            persons.write_bytes(as_file(table := people(rows, rng)[0], "csv"))
            for path, half in zip(halves, (table[: rows // 2], table[rows // 2 :]), strict=True):
                path.write_bytes(as_file(half, "csv"))
            for job, arguments in commands.items():
                clock.record(f"`{job}`", measured_command([sys.executable, "-m", "isopleth", *arguments]))
