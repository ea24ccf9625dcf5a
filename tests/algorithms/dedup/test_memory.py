import gc

import numpy as np
import pyarrow as pa

from isopleth.algorithms.dedup.texts import append, folded
from isopleth.algorithms.dedup.values import Values


def test_adding_records_one_by_one_leaves_no_objects_behind():
    values, record = Values(["name"], [False]), folded([pa.chunked_array([["Ada Lovelace"]])])

    def objects_after(count):
        for _ in range(count):
            append(values, record, np.array([-1], np.int32))
        gc.collect()
        return sum("memoryview" in type(thing).__name__ for thing in gc.get_objects())

    few = objects_after(10)
    assert objects_after(300) < few + 50
