"""`python -m tests.support.splitting`: the command line, with fits that are split `always` or `never`."""

import json
import math
import os
import time
from dataclasses import replace

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances import embeddings
from isopleth.algorithms.neighbors import index
from isopleth.service.operations import fitting
from isopleth.workers import splitting

PROGRAM = "tests.support.splitting"
NEVER = [(splitting, "TRIAL_SECONDS", math.inf)]
# Every fit is large, and every task is split after its first chunk, into shares of one chunk.
ALWAYS = [
    (fitting, "SMALL_ROWS", 0),
    (index, "CHUNKS", 8),
    (index, "SHORTEST_CHUNK_NANOSECONDS", 0),
    (embeddings, "CHUNK_BYTES", 500),
    (embeddings, "MIN_CHUNKS", 2),
    (splitting, "TRIAL_SECONDS", 0),
    (splitting, "LONG_SECONDS", 0),
    (splitting, "LONG_AGAIN_SECONDS", 0),
    (splitting, "BYTES_PER_SECOND", math.inf),
    (splitting, "MIN_SHARE_SECONDS", 0),
]


def logged(role, event):
    lines = (json.loads(line) for line in role.log.read_text().splitlines(keepends=True) if "}\n" in line)
    return [line for line in lines if line["event"] == event]


def slowed(share, seconds):
    """`Progress.share`, with the fit's own worker slow enough for others to get shares of a small table."""

    def slow(progress, task):
        pause = seconds if progress.sharer else 0
        share(progress, replace(task, run=lambda span: time.sleep(pause) or task.run(span)))

    return slow


if __name__ == "__main__":
    from isopleth.cli import main

    for module, name, value in {"always": ALWAYS, "never": NEVER}[os.environ["ISOPLETH_SPLIT"]]:
        setattr(module, name, value)
    if seconds := float(os.environ.get("ISOPLETH_CHUNK_SECONDS", 0)):
        Progress.share = slowed(Progress.share, seconds)
    main()
