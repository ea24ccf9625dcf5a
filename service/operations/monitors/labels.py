"""The key of a series of Prometheus, and the labels under which /metrics shows a key."""

import re
from functools import lru_cache
from hashlib import sha256
from itertools import islice

import orjson

from isopleth.algorithms.tables import text
from isopleth.service.operations.monitors.keys import MAX_KEY_LENGTH

NAME = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
MAX_LABELS, MAX_NAME_LENGTH, MAX_VALUE_LENGTH = 64, 128, 256
DIGEST_LETTERS = 24
# A scrape renames or adds `instance` and `job`, depending on its `honor_labels`. These copies let one
# relabelling rule restore the key's own either way.
COPIED = {"instance": "key_instance", "job": "key_job"}
# The labels of our own series, and those that an alerting rule sets.
RESERVED = {"team", "monitor", "key", "field", "alertname", "alertstate", "severity", *COPIED.values()}


def series_key(labels: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The key, written as a selector in PromQL, and the labels to keep. An empty label is no label.

    A key that is too long, or that a query string would not give back, is cut and ends in a digest.
    """
    own = {name: labels[name] for name in sorted(labels) if labels[name]}
    metric = own["__name__"] if NAME.fullmatch(own.get("__name__", "")) else ""
    pairs = (
        f"{name if NAME.fullmatch(name) else _quoted(name)}={_quoted(value)}"
        for name, value in own.items()
        if not (metric and name == "__name__")
    )
    key = f"{metric}{{{','.join(pairs)}}}"
    if len(key) <= MAX_KEY_LENGTH and text.is_tidy(key):
        return key, own
    start = key.encode("ascii", "replace").decode()[: MAX_KEY_LENGTH - DIGEST_LETTERS - 1]
    kept = {
        name[:MAX_NAME_LENGTH]: value[:MAX_VALUE_LENGTH] for name, value in islice(own.items(), MAX_LABELS)
    }
    return f"{start}#{sha256(key.encode()).hexdigest()[:DIGEST_LETTERS]}", kept


def _quoted(value: str) -> str:
    return orjson.dumps(value).decode()


def exported(labels: dict[str, str]) -> dict[str, str]:
    """The labels under names that Prometheus accepts, and that clash neither with ours nor each other."""
    return {new: labels[name] for name, new in _exported_names(tuple(labels))}


@lru_cache(maxsize=1024)
def _exported_names(names: tuple[str, ...]) -> list[tuple[str, str]]:
    plain = {name: re.sub(r"\W|^(?=\d)|^$", "_", name[:MAX_NAME_LENGTH], flags=re.ASCII) for name in names}
    plain.pop("__name__", None)
    taken, pairs = set(RESERVED), []
    # Those that can keep their name go first.
    for name in sorted(plain, key=lambda name: plain[name] != name or name in RESERVED)[:MAX_LABELS]:
        new = plain[name]
        while new in taken or new.startswith("__"):
            new = f"exported_{new}"
        taken.add(new)
        pairs.append((name, new))
    return pairs
