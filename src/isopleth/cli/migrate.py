"""isopleth migrate"""

import click

from isopleth.cli._service import data_dir_option, opened


@click.command("migrate")
@data_dir_option
def command(data_dir: str | None) -> None:
    """Bring the database's schema up to date."""
    from isopleth.service.store.migrate import migrate

    with opened(data_dir) as service:
        migrate(service.database)
