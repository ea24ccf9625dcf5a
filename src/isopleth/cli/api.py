"""isopleth api"""

import click

from isopleth.cli._service import (
    check_address,
    data_dir_option,
    host_option,
    opened,
    port_option,
    shared_metrics,
)


@click.command("api")
@host_option
@port_option
@data_dir_option
def command(host: str, port: int, data_dir: str | None) -> None:
    """Run the HTTP API alone."""
    with shared_metrics():
        from isopleth.service.logs import log_to_stderr
        from isopleth.service.server import Server

        log_to_stderr()
        with opened(data_dir) as service:
            check_address(service, host, port)
        Server(service.settings, host, port).run()
