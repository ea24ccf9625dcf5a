"""isopleth serve"""

import sys

import click

from isopleth.cli._service import server_options, serving


@click.command("serve")
@server_options
def command(host: str, port: int, data_dir: str | None) -> None:
    """Run the whole service: migrate, then the API and a worker."""
    with serving(host, port, data_dir, with_worker=True) as server:
        from isopleth.workers.supervisor import supervise, worker_roles

        settings = server.service.settings
        roles = {"api": server.run, **worker_roles(settings)}
        sys.exit(supervise(roles, settings.drain_seconds, essential="api"))
