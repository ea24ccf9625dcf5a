"""Deduplication in this process, and the public sets that it is held to."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tests.support import fitting
from tests.support.customers import Maker

# Pairwise F1 to reach: without the source column, and with it as `source_field`.
GOALS = {
    "febrl1.csv": (0.998, None),
    "febrl3.csv.gz": (0.998, None),
    "fake_1000.csv": (0.95, None),
    "restaurants.csv": (0.95, 0.98),
    "dblp_acm.csv.gz": (0.95, 0.985),
    "abt_buy.csv.gz": (0.60, 0.94),
}


def fit(records, threads=1, **params):
    table = records if isinstance(records, pa.Table) else pa.Table.from_pylist(records)
    return fitting.fit("dedup", table, threads=threads, **params)


def with_rows(table, *rows):
    """The rows go first, so that they are 0, 1, and so on."""
    return pa.concat_tables([pa.Table.from_pylist(list(rows), table.schema), table])


def labelled_set(path, with_source=False):
    """A public set's records, as text, and their entities."""
    types = dict.fromkeys(csv.open_csv(path).schema.names, pa.string())
    as_text = csv.ConvertOptions(column_types=types, strings_can_be_null=True, null_values=[""])
    table = csv.read_csv(
        path, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=as_text
    )
    hidden = {"id", "entity"} if with_source else {"id", "entity", "source"}
    kept = [name for name in table.column_names if name not in hidden]
    return table.select(kept), table["entity"].cast(pa.int64()).to_numpy()


def with_branches(firms, share=0.4, seed=0):
    """Shops, some entered twice. A `share` have a branch that differs only in its phone."""
    make, entities = Maker(seed), []
    for _ in range(firms):
        shop = {"name": f"{make.word()} {make.word()}", **make.address(), "phone": make.phone()}
        entities.append([shop, *[make.slipped(shop, ["name", "street"])] * make.chance(0.3)])
        entities += [[shop | {"phone": make.phone()}]] * make.chance(share)
    rows = [record for records in entities for record in records]
    return pa.Table.from_pylist(rows), np.repeat(np.arange(len(entities)), list(map(len, entities)))
