"""`python -m tests.support.splitting`: the command line, with fits that are split `always` or `never`."""

import json
import math
import os
import time
from dataclasses import replace

from sqlalchemy import select

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances import embeddings
from isopleth.algorithms.neighbors import index
from isopleth.service.operations import fits
from isopleth.service.store.relations.core import blobs, jobs
from isopleth.workers import splitter

PROGRAM = "tests.support.splitting"
NEVER = [
    (splitter, "TRIAL_SECONDS", math.inf),
    (splitter, "HEAD_START_SECONDS", (math.inf, 0)),
    (embeddings, "MIN_CHUNKS", math.inf),
]
# Every fit is large, and every task is split after its first chunk, into shares of one chunk.
ALWAYS = [
    (fits, "SMALL_ROWS", 0),
    (index, "CHUNKS", 8),
    (index, "MIN_CHUNK_NANOSECONDS", 0),
    (embeddings, "MIN_CHUNK_BYTES", 500),
    (embeddings, "MIN_CHUNKS", 2),
    (splitter, "TRIAL_SECONDS", 0),
    (splitter, "LONG_SECONDS", 0),
    (splitter, "LONG_AGAIN_SECONDS", 0),
    (splitter, "BYTES_PER_SECOND", math.inf),
    (splitter, "SHARE_SECONDS", (0, 0, 0, 0)),
    (splitter, "LATE_SECONDS", 0),
]


def logged(role, event):
    lines = (json.loads(line) for line in role.log.read_text().splitlines(keepends=True) if "}\n" in line)
    return [line for line in lines if line["event"] == event]


def stored_model(database, model):
    with database.read() as connection:
        rows = connection.execute(select(*blobs.c["name", "chunk", "data"]).where(blobs.c.owner == model))
        return sorted(map(tuple, rows))


def leftovers(database):
    """The jobs and blobs of split fits."""
    with database.read() as connection:
        names = [*connection.scalars(select(jobs.c.id)), *connection.scalars(select(blobs.c.name))]
    return [name for name in names if "." in name]


def stuck(progress, task, share=Progress.share):
    """`Progress.share`, for a worker that never gets past its first chunk."""
    halting = replace(task, run=lambda span: time.sleep(3600) if span[0] else task.run(span))
    share(progress, halting if progress.sharer else task)


if __name__ == "__main__":
    from isopleth.cli import main

    for module, name, value in {"always": ALWAYS, "never": NEVER}[os.environ["ISOPLETH_SPLIT"]]:
        setattr(module, name, value)
    if os.environ.get("ISOPLETH_STUCK"):
        Progress.share = stuck
    main()
