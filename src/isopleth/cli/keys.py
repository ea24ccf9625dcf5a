"""isopleth keys"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from isopleth.cli.service_commands import data_dir_option, opened

if TYPE_CHECKING:
    from isopleth.service.context import Service


@contextmanager
def _migrated(data_dir: str | None, *, may_be_new: bool = False) -> Iterator["Service"]:
    """An old database is refused, since an older release may still be using it.

    A new one often means the wrong folder, which would leave the real service without its key.
    """
    from isopleth.service.errors import not_migrated
    from isopleth.service.store.migrate import is_migrated, migrate, schema_revision

    with opened(data_dir) as service:
        database = service.database
        if schema_revision(database) is None:
            place = database.file.parent if database.embedded else "ISOPLETH_DATABASE_URL"
            advice = "To reach a running service's keys, give its --data-dir or ISOPLETH_DATABASE_URL."
            if not may_be_new:
                raise click.ClickException(f"No service has used {place}. {advice}")
            migrate(database)
            click.echo(f"Started a new database in {place}. {advice}", err=True)
        elif not is_migrated(database):
            raise not_migrated()
        yield service


@click.group("keys")
def command() -> None:
    """Manage named API keys. Once one exists, every caller needs a key."""


@command.command("create")
@click.argument("name")
@click.option("--team", help="Whose data the key sees.  [default: NAME]")
@click.option("--operator", is_flag=True, help="Let it read all of /metrics.")
@click.option("--read-only", is_flag=True, help="It can read, predict, match and judge, and store nothing.")
@data_dir_option
def create(name: str, team: str | None, operator: bool, read_only: bool, data_dir: str | None) -> None:
    """Make a key and print it. It cannot be shown again."""
    from isopleth.service.operations import keys

    with _migrated(data_dir, may_be_new=True) as service:
        click.echo(keys.create(service, name, team or name, operator, read_only))
        if read_only and not team:
            advice = "To read another team's, revoke it and make one with --team, such as --team default."
            click.echo(f"This key reads only the data of the team {name!r}. {advice}", err=True)


@command.command("list")
@data_dir_option
def list_keys(data_dir: str | None) -> None:
    """Show each key's name, team, role, age and state."""
    from isopleth.service.json_text import moment
    from isopleth.service.operations import keys

    with _migrated(data_dir) as service:
        for key in keys.listed(service):
            role, state = "operator" if key.operator else "caller", "revoked" if key.revoked_at else "active"
            role += ",read-only" if key.read_only else ""
            click.echo(f"{key.name}\t{key.team}\t{role}\t{moment(key.created_at)}\t{state}")


@command.command("revoke")
@click.argument("name")
@data_dir_option
def revoke(name: str, data_dir: str | None) -> None:
    """Stop a key from working, everywhere and at once. Its team's data stays."""
    from isopleth.service.operations import keys

    with _migrated(data_dir) as service:
        keys.revoke(service, name)
