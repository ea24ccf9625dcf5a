"""Generated fleets, as Prometheus reports them."""

import numpy as np

START, STEP = 1_700_000_000, 60


def fleet(size, length=120, level=50, seed=0):
    """Series x times: a shared wave, and noise of standard deviation 1."""
    return (
        level + 10 * np.sin(np.arange(length) / 15) + np.random.default_rng(seed).normal(size=(size, length))
    )


def range_reply(values):
    """NaN leaves a sample out."""
    result = [
        {
            "metric": {"instance": f"host-{host}"},
            "values": [[START + STEP * at, repr(x)] for at, x in enumerate(series) if x == x],
        }
        for host, series in enumerate(np.asarray(values).tolist())
    ]
    return {"status": "success", "data": {"resultType": "matrix", "result": result}}
