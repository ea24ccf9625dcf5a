import numpy as np
import pandas as pd
import pytest

from isopleth import Client


@pytest.fixture
def client(live):
    with Client(live.url) as client:
        yield client


@pytest.fixture
def blobs():
    """Forty points around (0, 0), then twenty around (9, 9)."""
    points = np.random.default_rng(0).normal(scale=0.3, size=(60, 2))
    points[40:] += 9
    return pd.DataFrame(points, columns=["x", "y"], index=pd.Index([f"p{n}" for n in range(60)], name="id"))
