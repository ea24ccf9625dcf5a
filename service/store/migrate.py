"""Brings the schema up to date."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from isopleth.service.store import sqlite_file
from isopleth.service.store.database import Database, lock


def migrate(database: Database) -> None:
    """All or nothing, and safe to run twice at once."""
    if database.embedded:
        sqlite_file.prepare(database.file)
    with database.write() as connection:
        lock(connection, "migrate")
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def schema_revision(database: Database) -> str | None:
    """None for a database that has no tables yet."""
    with database.read() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def is_migrated(database: Database) -> bool:
    """A later release's schema counts. Its changelog says if older processes must be stopped first."""
    revision = schema_revision(database)
    return revision is not None and revision >= _head()


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "isopleth:migrations")
    return config


@cache
def _head() -> str:
    return ScriptDirectory.from_config(_config()).get_current_head() or ""
