"""A feed that starts empty and takes a table 100 records at a time, beside the batch fit of that table."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row
from tests.support.customers import customers
from tests.support.dedup import GOALS, fit, labelled_set
from tests.support.feeds import Feed, with_ids
from tests.support.fitting import labels
from tests.support.people import pair_f1
from tests.support.real_data import DATA
from tests.support.service import Api, running_service

MAX_LOST = 0.01


def streamed(
    api: Api, name: str, table: pa.Table, truth: np.ndarray, order: np.ndarray, per_call: int = 100
) -> tuple[str, float, float]:
    """The name, the feed's F1 and the batch fit's."""
    source = "source" if "source" in table.column_names else None
    feed, records = Feed(api, source_field=source), with_ids(table)
    feed.stream([records[row] for row in order], per_call)
    feed.settle()
    found = feed.entities()
    feed.call("DELETE")
    ours = pair_f1(truth, [found[row] for row in range(len(table))])
    batch = pair_f1(truth, labels(fit(table, source_field=source)))
    return name, ours, batch


def _streams() -> Iterator[tuple[str, float, float]]:
    with running_service() as api:
        table, truth = customers(1500)
        yield streamed(api, "customers, shuffled", table, truth, np.arange(len(table)))
        yield streamed(api, "customers, by entity", table, truth, np.argsort(truth))
        for file, (_, has_sources) in GOALS.items() if (DATA / "dedup").exists() else ():
            name, (table, truth) = (
                file.partition(".")[0],
                labelled_set(DATA / "dedup" / file, with_source=True),
            )
            if has_sources:
                order = np.argsort(table["source"].to_numpy(), kind="stable")
                yield streamed(api, f"{name} with `source_field`, by source", table, truth, order)
                yield streamed(api, f"{name}, by source", table.drop_columns("source"), truth, order)
                if name == "abt_buy":  # whose doubtful matches move most with the weights
                    yield streamed(
                        api, f"{name}, by source, 20 a call", table.drop_columns("source"), truth, order, 20
                    )
            else:
                yield streamed(api, f"{name}, by entity", table, truth, np.argsort(truth))


def run() -> Iterator[Row]:
    """The stream that loses most comes first, and stands for the rest."""
    found = sorted(_streams(), key=lambda each: each[1] - each[2])
    for rank, (name, ours, batch) in enumerate(found):
        job = name if rank else f"The worst of {len(found)} streams: {name}"
        met = bool(ours >= batch - MAX_LOST)
        yield Row(job, f"F1 {ours:.4f}", f"batch {batch:.4f}", f"within {MAX_LOST}", met, is_detail=rank > 0)
