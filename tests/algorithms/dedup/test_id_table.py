from zlib import crc32

import numpy as np
import pyarrow as pa

from isopleth.algorithms.dedup.id_table import IdTable
from isopleth.algorithms.tables.cells import utf8


def test_it_acts_as_a_list_and_a_dict():
    random, table, listed, row_of = np.random.default_rng(0), IdTable(), [], {}
    known = [f"{start}{number}" for start in ("", "é\0", "a long id, " * 3) for number in range(200)]
    for size in [0, 1, 300, *random.integers(40, size=20)]:
        ids, expected = [known[at] for at in random.integers(len(known), size=size)], []
        for each in ids:
            expected.append(row_of.get(each, -1))
            row_of[each] = len(listed)
            listed.append(each)
        assert table.append(*utf8(pa.array(ids, pa.large_string()))).tolist() == expected
        assert table.checksums(len(listed) - size).tolist() == [crc32(each.encode()) for each in ids]
        table.remove(np.array([row_of.pop(each) for each in list(row_of)[::9]], np.int32))
        rows = table.rows(*utf8(pa.array(known, pa.large_string()))).tolist()
        assert rows == list(map(table.row, known)) == [row_of.get(each, -1) for each in known]
    assert list(table) == listed
    assert "\ud800" not in table
