"""`python -m tests.support.awkward`: the command line, with one more algorithm that misbehaves to order."""

import os
import signal
import time
from dataclasses import dataclass, replace
from pathlib import Path

from isopleth.algorithms.core.options import option
from isopleth.algorithms.methods.registry import all_methods
from isopleth.cli import main

PROGRAM = "tests.support.awkward"
HDBSCAN = all_methods()["hdbscan"]


@dataclass(frozen=True)
class Params(HDBSCAN.params):
    seconds: float = option("How long to dawdle before the fit.", 0.0)
    until: str = option("A file to wait for before the fit.", "")
    silent: bool = option("Report no progress meanwhile.", False)
    megabytes: int = option("How much memory to fill.", 0)
    die: bool = option("End the process, as the kernel does when memory runs out.", False)
    fault: bool = option("Raise an error that quotes a record.", False)


def fit(records, request, progress):
    params = request.params
    if params.die:
        os.kill(os.getpid(), signal.SIGKILL)
    if params.fault:
        raise KeyError(records.slice(0, 1).to_pylist())
    ballast = []
    for _ in range(params.megabytes // 10):
        ballast.append(b"x" * (10 << 20))
        time.sleep(0.001)
    while params.until and not Path(params.until).exists():
        time.sleep(0.02)
        progress.report(0)
    start = time.monotonic()
    while (elapsed := time.monotonic() - start) < params.seconds:
        time.sleep(0.02)
        if not params.silent:
            progress.report(elapsed / params.seconds)
    return HDBSCAN.fit(records, request, progress)


METHOD = replace(HDBSCAN, name="awkward", params=Params, fit=fit)

if __name__ == "__main__":
    all_methods()["awkward"] = METHOD
    main()
