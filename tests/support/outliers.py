"""Generated tables of healthy records, and models of them."""

import numpy as np

from isopleth.algorithms.core.progress import Progress
from tests.support.fitting import fit, table_of

HEALTHY = {
    "Gaussian, 1 field": lambda rng, size: rng.normal(size=(size, 1)),
    "Gaussian, 2 fields": lambda rng, size: rng.normal(size=(size, 2)),
    "Gaussian, 12 fields": lambda rng, size: rng.normal(size=(size, 12)),
    "heavy-tailed": lambda rng, size: rng.standard_t(3, (size, 4)),
    "log-normal": lambda rng, size: rng.lognormal(size=(size, 3)),
    "counts": lambda rng, size: rng.poisson(2, (size, 3)).astype(float),
    "unequal clusters": lambda rng, size: rng.normal(size=(size, 3)) + 8 * (rng.random((size, 1)) < 0.15),
}
SPOILED = {
    "Gaussian, 1 field": HEALTHY["Gaussian, 1 field"],
    "Gaussian, 12 fields": HEALTHY["Gaussian, 12 fields"],
    "skewed": lambda rng, size: rng.gamma(2, size=(size, 3)),
    "mixed": lambda rng, size: np.column_stack(
        [rng.normal(80, 5, size), rng.lognormal(8, 1, size), rng.poisson(2, size), rng.random(size) < 0.3]
    ),
}
# Records, how many of them are outliers, and at how many standard deviations.
BLATANT = [(10, 1, 20), (20, 1, 20), (40, 2, 15), (100, 5, 15), (1000, 50, 15)]


def fitted(records, algorithm="outliers", distance=None, **params):
    return fit(algorithm, records, distance, progress=Progress(), **params)


def fresh_chances(draw, size, fresh, seed, contamination=0.0):
    """The p-values of fresh healthy records, after a fit in which a share was scattered far and wide."""
    rng = np.random.default_rng(seed)
    training = draw(rng, size)
    spoiled = training[: int(contamination * size)]
    spoiled[:] = rng.uniform(-25, 25, spoiled.shape)
    return fitted(training).predict(table_of(draw(rng, fresh)))["p_value"].to_numpy()


def found_shares(draw, size, count, deviations, seeds):
    """The shares flagged in the table and by `predict`, of records far out in their first field."""
    usual = draw(np.random.default_rng(0), 100_000)[:, 0]
    shares = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        training, fresh = draw(rng, size), draw(rng, count)
        for far in (training[:count], fresh):
            far[:, 0] = usual.mean() + deviations * usual.std() * rng.uniform(1, 1.3, count)
        model = fitted(training)
        tables = model.outliers().sort_by("row")[:count], model.predict(table_of(fresh))
        shares.append([table["is_outlier"].to_numpy().mean() for table in tables])
    return np.mean(shares, axis=0)
