import numpy as np
import pyarrow as pa
import pytest

from isopleth.service.errors import Problem
from isopleth.service.store import blobs, codec
from isopleth.service.store.codec import Encoded, decode

ARRAYS = {
    "matrix": np.arange(12.0).reshape(3, 4).T,
    "empty": np.zeros((0, 3), np.int32),
    "flags": np.array([True, False]),
    "scalar": np.array(2.5),
    "hashes": np.array([2**64 - 1], np.uint64),
}


@pytest.mark.parametrize("chunk_bytes", [64, 100, 4 << 20])
def test_a_state_comes_back_as_it_was(monkeypatch, chunk_bytes):
    monkeypatch.setattr(codec, "CHUNK_BYTES", chunk_bytes)
    plain = {"none": None, "far": float("inf"), "text": "é\0", "big": 2**70, "list": [1, {"a": 0.1}]}
    words, table = pa.array(["a", None, "c"])[1:], pa.table({"v": [[1.0], None]})
    encoded = Encoded({"plain": plain, "deep": [ARRAYS, (words, table)], "count": np.int64(3)})
    chunks = list(encoded.chunks())
    assert max(map(len, chunks)) <= chunk_bytes
    assert sum(map(len, chunks)) == encoded.size
    state = decode(chunks)
    assert (state["plain"], state["count"], state["deep"][1]) == (plain, 3, [words, table])
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(state["deep"][0][name], array, strict=True)
        assert state["deep"][0][name].flags.writeable


@pytest.mark.parametrize("state", [{"a": np.array([{}])}, {"a": {1: 2}}, {"a": {1, 2}}])
def test_what_would_need_a_pickle_or_come_back_changed_is_refused(state):
    with pytest.raises(TypeError):
        Encoded(state)


def test_a_later_format_is_named(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(codec, "FORMAT_VERSION", 2)
        chunks = list(Encoded({}).chunks())
    with pytest.raises(Problem, match="later release"):
        decode(chunks)


def test_a_missing_chunk_is_noticed(monkeypatch):
    monkeypatch.setattr(codec, "CHUNK_BYTES", 64)
    with pytest.raises(OSError, match="stored bytes"):
        decode(list(Encoded(ARRAYS).chunks())[:-1])


def test_a_state_of_several_chunks_is_stored(each_api):
    values, database = np.random.default_rng(0).random(1_200_000), each_api.service.database
    with database.write() as connection:
        blobs.put(connection, "owner", "name", Encoded({"values": values}))
    with database.read() as connection:
        np.testing.assert_array_equal(blobs.get(connection, "owner", "name")["values"], values)
