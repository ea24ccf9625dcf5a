"""The database's tables, a module for each group. Times are epoch seconds."""

from secrets import randbits, token_hex
from time import time_ns

from sqlalchemy import MetaData

# No real team can have these names. They own the feeds and monitors that callers must not see, because they
# are still being filled or are being deleted.
STARTING, DELETED = "(starting)", "(deleted)"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def new_stamp() -> int:
    """A random number that tells one write from any other. It is never 0."""
    return randbits(62) + 1


def new_id() -> str:
    """Unique, and in order of creation."""
    return f"{time_ns() // 1000:014x}{token_hex(5)}"
