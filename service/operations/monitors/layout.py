"""Which columns a monitor reads, as its settings and its first records decide."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.resolve import fields_of
from isopleth.algorithms.distances.terms import parse_terms, shorthand
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.rows import unjudged
from isopleth.algorithms.tables import cells, names, text
from isopleth.algorithms.tables.columns import ARROW_TYPES, TIME, ColumnType, column_type
from isopleth.algorithms.tables.headings import suggests
from isopleth.algorithms.tables.odd_cells import OddCell, refuse_odd_cells

# Reads the request's records, with these columns first.
Reader = Callable[[pa.Schema | None], pa.Table]
MAX_FIELDS = 256
# A stored row has one bit for each text field, in 32 bits.
MAX_TEXT_FIELDS = 32


@dataclass(frozen=True)
class Layout:
    fields: list[str]
    time_field: str | None
    key_fields: list[str]
    distance: list[Json] | None
    # The fields of the distance, with their types.
    compared: dict[str, ColumnType]
    # The fields that are sent as true or false, and watched as 1 or 0.
    flags: list[str]
    # The other columns of the first records, if the fields were found there; else None.
    ignored: list[str] | None
    counters: list[str] | None = None
    # Those that are watched for values that they have never had.
    text_fields: list[str] = field(default_factory=list)
    # Whether each key is a series of Prometheus, named by all its labels.
    by_labels: bool = False

    @classmethod
    def of_series(cls, settings: Json) -> "Layout":
        """For a monitor whose first records are the reply of a range query."""
        fields, keys = settings["fields"] or ["value"], settings["key_fields"] or []
        counters = [names.require(name, fields, "counters") for name in settings["counters"] or ()]
        time_field, texts = settings["time_field"] or "time", settings["text_fields"] or []
        return cls(fields, time_field, keys, settings["distance"], {}, [], None, counters, texts, not keys)

    @classmethod
    def of(cls, settings: Json, first: pa.Table) -> "Layout":
        """For a monitor's first records, from which whatever the settings leave out is inferred."""
        refuse_odd_cells(first.schema, first.column_names)
        kinds = {column.name: column_type(column.type) for column in first.schema}
        keys = [names.require(name, kinds, "key_fields") for name in settings["key_fields"] or ()]
        named = [names.find(name, kinds) or name for name in settings["fields"] or ()]
        texts = [names.find(name, kinds) or name for name in settings.get("text_fields") or ()]
        terms = settings["distance"]
        used = [] if terms is None or isinstance(terms, str) else fields_of(parse_terms(terms))
        spare = {name: kind for name, kind in kinds.items() if name not in (*keys, *named, *used)}
        given = settings["time_field"]
        time_field = names.require(given, kinds, "time_field") if given else _time_field(spare)
        spare = {name: kind for name, kind in spare.items() if name != time_field and name.casefold() != "id"}
        if isinstance(terms, str):
            terms = shorthand(terms, {name: kinds[name] for name in named if name in kinds} or spare)
        compared = _compared_types(terms, first) if terms else {}
        compared |= {name: "text" for name in keys if name in compared}
        compared |= {time_field: "time"} if time_field and time_field in compared else {}
        if settings.get("text_fields") is None:
            found = (name for name in (compared if named or terms else spare) if name not in keys)
            texts = [name for name in found if kinds[name] == "text" and first[name].null_count < len(first)]
        fields = [name for name in named if compared.get(name, "number") == "number"]
        flags, ignored = [name for name in fields if kinds.get(name) == "boolean"], None
        if not (named or terms):
            spare = {name: kind for name, kind in spare.items() if name not in texts}
            fields = _number_fields(spare, first, bool(settings.get("text_fields") or (texts and time_field)))
            ignored = [name for name in kinds if name not in fields and first[name].null_count < len(first)]
        counters = [name for name in fields if suggests(name, "counter")]
        if settings.get("counters") is not None:
            counters = [names.require(name, fields, "counters") for name in settings["counters"]]
        if len(texts) > MAX_TEXT_FIELDS:
            raise InputError(
                f"A monitor watches at most {MAX_TEXT_FIELDS} text fields, and these records have "
                f"{len(texts)}. Set `text_fields` to those that it should watch, or to [] for none.",
                field="text_fields",
            )
        return cls(fields, time_field, keys, terms, compared, flags, ignored, counters, texts)

    @cached_property
    def width(self) -> int:
        """How many values a record has."""
        return len(self.fields) + len(self.compared) + len(self.text_fields)

    @cached_property
    def counter_places(self) -> tuple[int, ...]:
        return tuple(map(self.fields.index, self.counters or ()))

    @cached_property
    def expected(self) -> pa.Schema:
        kinds = dict.fromkeys(self.fields, pa.float64()) | dict.fromkeys(self.flags, pa.bool_())
        kinds |= dict.fromkeys(self.text_fields, pa.string())
        kinds |= {name: ARROW_TYPES[kind] for name, kind in self.compared.items()}
        kinds |= {self.time_field: TIME} if self.time_field else {}
        # A host may well be called "NA".
        keys = [pa.field(name, pa.string(), metadata={text.KEEPS: b"all"}) for name in self.key_fields]
        return pa.schema([*(pair for pair in kinds.items() if pair[0] not in self.key_fields), *keys])

    def batch(self, records: pa.Table, now: float) -> Batch:
        """From records that were read with `expected`. Without a time field, they are dated `now`."""
        self._refuse_unwatched(records)
        times = np.full(len(records), int(now * 1e6))
        if self.time_field:
            times = _complete(records, self.time_field).view(pa.int64()).to_numpy()
        values = np.empty((len(records), len(self.fields)))
        for index, name in enumerate(self.fields):
            column = records[name].cast(pa.float64()) if name in self.flags else records[name]
            values[:, index] = column.to_numpy()
        rows = unjudged(times, values, self.counter_places)
        columns = [records[name].cast(pa.string()).to_numpy() for name in self.text_fields]
        texts = np.column_stack(columns) if columns else None
        if not self.distance:
            return Batch(rows, None, texts)
        schema = pa.schema([(name, ARROW_TYPES[kind]) for name, kind in self.compared.items()])
        return Batch(rows, records.select(schema.names).cast(schema, safe=False), texts)

    def keys(self, records: pa.Table) -> pa.Array:
        """Each record's key as text. Several fields are joined by slashes, with their own slashes escaped."""
        columns = [_complete(records, name) for name in self.key_fields]
        if len(columns) > 1:
            escaped = (pc.replace_substring(pc.replace_substring(c, "%", "%25"), "/", "%2F") for c in columns)
            columns = [pc.binary_join_element_wise(*escaped, "/")]
        return columns[0] if columns else pa.nulls(len(records), pa.string())

    def key_values(self, key: str | None) -> dict[str, str]:
        """Undoes `keys`."""
        if key is None or len(self.key_fields) == 1:
            return dict.fromkeys(self.key_fields, key or "")
        values = (part.replace("%2F", "/").replace("%25", "%") for part in key.split("/"))
        return dict(zip(self.key_fields, values, strict=True))

    def _refuse_unwatched(self, records: pa.Table) -> None:
        if self.ignored is None:
            return
        for column in list(records.schema)[len(self.expected) :]:
            is_new = column.name.casefold() != "id" and not names.find(column.name, self.ignored)
            if is_new and (column_type(column.type) == "number" or OddCell.of(column)):
                raise InputError(
                    f"{column.name!r} had no numbers in this monitor's first records, so it is not watched. "
                    "Leave it out, or make the monitor again with `fields`.",
                    field=column.name,
                    code="unknown_column",
                )


def _complete(records: pa.Table, name: str) -> pa.Array:
    column = cells.contiguous(records[name])
    if column.null_count:
        row = row_number(pc.index(column.is_null(), True).as_py())
        raise InputError(f"Row {row} has no {name!r}, which places it in the monitor's history.", field=name)
    return column


def _time_field(kinds: dict[str, ColumnType]) -> str | None:
    named = (name for name in kinds if suggests(name, "event_time") and kinds[name] in ("time", "number"))
    candidates = [name for name in kinds if kinds[name] == "time"] or list(named)
    if len(candidates) > 1:
        raise InputError(f"Set time_field to one of {candidates!r:.200}.", field="time_field")
    return candidates[0] if candidates else None


def _number_fields(kinds: dict[str, ColumnType], first: pa.Table, may_be_none: bool) -> list[str]:
    """The fields to watch when the settings name none.

    Records with only text and no time are refused, since they are more likely the wrong file than a stream.
    """
    if first.column_names == [names.VECTOR] and kinds[names.VECTOR] == "vector":
        fields = [names.unnamed(index) for index in range(len(first[0][0].as_py() or ()))]
    else:
        fields = [name for name, kind in kinds.items() if kind == "number"]
    if len(fields) > MAX_FIELDS or not (fields or may_be_none):
        raise InputError(
            f"A monitor watches 1 to {MAX_FIELDS} number fields, and these records have {len(fields)}. "
            "Set `fields`, or `text_fields` or a `distance` for fields of other types.",
            field="fields",
        )
    return fields


def _compared_types(terms: list[Json], first: pa.Table) -> dict[str, ColumnType]:
    """The type of each field of the distance: as in the first records, if its metric accepts that.

    Under `exact`, numbers are read as text, since a code that begins as 12 may go on as 12a.
    """
    kinds: dict[str, ColumnType] = {}
    for term in parse_terms(terms):
        for name in term.fields:
            column, accepts = first[names.require(name, first.column_names, "distance")], term.metric.accepts
            kind = column_type(column.type)
            if column.null_count == len(column) or (kind not in accepts and kind == "number"):
                kind = next((k for k in ("number", "text", "time", "vector") if k in accepts), kind)
            kinds[name] = "text" if term.metric.name == "exact" and kind == "number" else kind
    return kinds
