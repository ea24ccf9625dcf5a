"""isopleth serve"""

import sys

import click

from isopleth.cli._service import (
    check_address,
    data_dir_option,
    host_option,
    opened,
    port_option,
    shared_metrics,
)


@click.command("serve")
@host_option
@port_option
@data_dir_option
def command(host: str, port: int, data_dir: str | None) -> None:
    """Run the whole service: migrate, then the API and a worker."""
    with shared_metrics():
        from isopleth.service.logs import log_to_stderr
        from isopleth.service.server import Server
        from isopleth.service.store.migrate import migrate
        from isopleth.workers.supervisor import supervise, worker_roles

        log_to_stderr()
        with opened(data_dir) as service:
            migrate(service.database)
            check_address(service, host, port)
        settings = service.settings
        roles = {"api": lambda: Server(settings, host, port).run(), **worker_roles(settings)}
        sys.exit(supervise(roles, settings.drain_seconds, essential="api"))
