"""Reads the rows of a feed that changed after some revision, thousands at a time.

The database joins them into columns, since a driver takes longer over each row than the index does.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, TextClause, text

from isopleth.algorithms.core.progress import spans
from isopleth.service.store import feed_rows
from isopleth.service.store.feed_rows import MAX_SHORT_BYTES, PROBABILITY_DIGITS

ROWS_PER_PIECE = 8192
# Rows are found for a range of revisions at a time, so that work on the first need not wait for the last.
MAX_RANGES, MIN_REVISIONS = 64, 4
NO_IDS = pa.array([], pa.large_string())

_IS_WRITTEN = "written_at > :after AND entity > 0"
_SIZE = f"CASE WHEN {_IS_WRITTEN} THEN length(content) ELSE 0 END"
_CONTENT = f"CASE WHEN {_IS_WRITTEN} AND length(content) <= {MAX_SHORT_BYTES} THEN content END"
_IN_RANGE = "revision > :start AND revision <= :stop"


class Places(NamedTuple):
    """Where records stand. A deleted one has entity 0."""

    ids: pa.Array = NO_IDS
    entities: np.ndarray = np.zeros(0, np.int64)
    probabilities: np.ndarray = np.zeros(0)
    # Each is a record, the other record of a doubtful merge, and its probability.
    doubts: Sequence[Sequence[Any]] = ()

    @classmethod
    def joined(cls, pieces: Sequence["Places"]) -> "Places":
        ids, entities, probabilities, doubts = zip(cls(), *pieces, strict=True)
        listed = [doubt for some in doubts for doubt in some]
        return cls(pa.concat_arrays(ids), np.concatenate(entities), np.concatenate(probabilities), listed)


class Piece(NamedTuple):
    """Some of the changed rows. A long content comes in a later piece than its record's place."""

    places: Places
    written: pa.Array  # the ids of those whose content is new
    contents: bytes  # theirs, one after another


def _whole_numbers(json_array: str) -> np.ndarray:
    if json_array == "[]":
        return np.zeros(0, np.int64)
    return pc.split_pattern(json_array[1:-1], ",").values.cast(pa.int64()).to_numpy()


def _ids(json_array: str) -> pa.Array:
    if "\\" in json_array:
        return pa.array(orjson.loads(json_array), NO_IDS.type)
    return pc.split_pattern(pa.array([json_array[2:-2]], NO_IDS.type), '","').flatten()


class _Sqlite:
    # During a staged write, the committed rows that it has overwritten are in `feed_replaced`.
    TABLES = (("feed_records", ""), ("feed_replaced", " AND replaced_at > :last"))
    FIND = f"SELECT json_group_array(rowid) FROM {{0}} WHERE feed = :feed AND {_IN_RANGE}{{1}}"
    READ = (
        f"SELECT CAST(group_concat({_CONTENT}) AS BLOB), json_group_array(stored.id),"
        " json_group_array(json_array(stored.id, doubt, doubt_probability)) FILTER (WHERE doubt IS NOT NULL),"
        f" json_group_array(entity), json_group_array({_SIZE}),"
        f" json_group_array(CAST(probability * 1e{PROBABILITY_DIGITS} + 0.5 AS INTEGER))"
        " FROM json_each(:addresses) CROSS JOIN {0} AS stored ON stored.rowid = value"
    )

    @staticmethod
    def addresses(found: Any) -> Iterator[Any]:
        rows = np.sort(_whole_numbers(found))
        for start, stop in spans(len(rows), ROWS_PER_PIECE):
            yield orjson.dumps(rows[start:stop], option=orjson.OPT_SERIALIZE_NUMPY).decode()

    @staticmethod
    def columns(ids: Any, *numbers: Any) -> tuple[Any, ...]:
        entities, sizes, units = map(_whole_numbers, numbers)
        return _ids(ids), entities, sizes, units / 10**PROBABILITY_DIGITS


class _PostgreSql:
    TABLES = (("feed_records", ""),)
    FIND = f"SELECT string_agg(tidsend(ctid), '') FROM {feed_rows.ROWS_OF_FEED['postgresql']} AND {_IN_RANGE}"
    READ = (
        f"SELECT string_agg({_CONTENT}, ''), string_agg(textsend(id), decode('ff', 'hex')),"
        " CAST(json_agg(json_build_array(id, doubt, doubt_probability)) FILTER (WHERE doubt IS NOT NULL)"
        f" AS text), string_agg(int8send(entity), ''), string_agg(int4send({_SIZE}), ''),"
        " string_agg(float8send(probability), '')"
        # The subquery hides how many, or the planner might read the whole table for each piece.
        " FROM feed_records WHERE ctid = ANY(CAST((SELECT CAST(:addresses AS tid[])) AS tid[]))"
    )

    @staticmethod
    def addresses(found: Any) -> Iterator[Any]:
        tids = np.frombuffer(found or b"", [("block", ">u4"), ("item", ">u2")])
        for start, stop in spans(len(tids), ROWS_PER_PIECE):
            blocks, items = (
                pa.array(tids[part][start:stop].astype(np.int64)).cast("string") for part in ("block", "item")
            )
            listed = pa.ListArray.from_arrays(
                [0, len(blocks)], pc.binary_join_element_wise(blocks, items, ",")
            )
            yield '{"(' + pc.binary_join(listed, ')","(')[0].as_py() + ')"}'

    @staticmethod
    def columns(ids: Any, *numbers: Any) -> tuple[Any, ...]:
        # No UTF-8 text holds the byte between the ids.
        ids = pc.split_pattern(pa.array([ids], pa.large_binary()), b"\xff").flatten().view(NO_IDS.type)
        kinds = zip(numbers, ("i8", "i4", "f8"), strict=True)
        return ids, *(np.frombuffer(each, f">{kind}").astype(kind) for each, kind in kinds)


@cache
def _statement(query: str, *parts: str) -> TextClause:
    return text(query.format(*parts)).execution_options(binary=True)


def since(connection: Connection, feed_id: str, after: int, last: int, records: int) -> Iterator[Piece]:
    """`last` and `records` are the feed's revision and size, which `connection` must see throughout."""
    dialect = _Sqlite if connection.dialect.name == "sqlite" else _PostgreSql
    step = max(math.ceil((last - after) / min(records // ROWS_PER_PIECE + 1, MAX_RANGES)), MIN_REVISIONS)
    for place, table in enumerate(dialect.TABLES):
        for start, stop in pairwise([*range(after, last, step), last] if place == 0 else [after, last]):
            bounds = {"feed": feed_id, "start": start, "stop": stop, "last": last}
            for some in dialect.addresses(connection.scalar(_statement(dialect.FIND, *table), bounds)):
                read = connection.execute(
                    _statement(dialect.READ, *table), {"addresses": some, "after": after}
                )
                contents, ids, doubts, *numbers = read.one()
                ids, entities, sizes, probabilities = dialect.columns(ids, *numbers)
                places = Places(ids, entities, probabilities, orjson.loads(doubts or "[]"))
                is_long = sizes > MAX_SHORT_BYTES
                yield Piece(places, ids.filter((sizes > 0) & ~is_long), contents or b"")
                if is_long.any():
                    long = ids.filter(is_long).to_pylist(), sizes[is_long].tolist()
                    for ids, contents in feed_rows.long_contents(connection, feed_id, *long):
                        yield Piece(Places(), pa.array(ids, NO_IDS.type), b"".join(contents))
