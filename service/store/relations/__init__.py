"""The database's tables, a module for each group. Times are epoch seconds."""

from secrets import randbits, token_hex
from time import time_ns

from sqlalchemy import MetaData

# No team can have these names. They own what no caller sees: it is still being filled, or being emptied.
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
    """Tells a write from any other. It is never 0."""
    return randbits(62) + 1


def new_id() -> str:
    """Unique, and in order of creation."""
    return f"{time_ns() // 1000:014x}{token_hex(5)}"
