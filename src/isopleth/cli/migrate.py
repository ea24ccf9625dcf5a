"""isopleth migrate"""

import click

from isopleth.cli._service import data_dir_option, opened


@click.command("migrate")
@click.option("--check", is_flag=True, help="Change nothing; fail unless it is in reach and up to date.")
@data_dir_option
def command(check: bool, data_dir: str | None) -> None:
    """Bring the database's schema up to date."""
    from isopleth.service.errors import not_migrated
    from isopleth.service.store.migrate import is_migrated, migrate

    with opened(data_dir) as service:
        if not check:
            migrate(service.database)
        elif not is_migrated(service.database):
            raise click.ClickException(not_migrated().detail)
