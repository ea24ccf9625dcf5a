"""Brings the schema up to date."""

import fcntl
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from isopleth.service.store.database import Database, lock


def migrate(database: Database) -> None:
    """All or nothing, and safe to run twice at once."""
    if database.embedded:
        _prepare_file(database)
    with database.write() as connection:
        lock(connection, "migrate")
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def is_migrated(database: Database) -> bool:
    """A later release's schema counts, so that machines can be upgraded one by one."""
    with database.read() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return False
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    return revision is not None and revision >= _head()


def _prepare_file(database: Database) -> None:
    # SQLite does not wait its turn to change the journal mode. The first two settings need a new file.
    with Path(f"{database.file}.lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        with database.read() as connection:
            for pragma in ("page_size=16384", "auto_vacuum=FULL", "journal_mode=WAL"):
                connection.exec_driver_sql(f"PRAGMA {pragma}")


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "isopleth:migrations")
    return config


@cache
def _head() -> str:
    return ScriptDirectory.from_config(_config()).get_current_head() or ""
