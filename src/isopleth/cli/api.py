"""isopleth api"""

import click

from isopleth.cli._service import server_options, serving


@click.command("api")
@server_options
def command(host: str, port: int, data_dir: str | None) -> None:
    """Run the HTTP API alone."""
    with serving(host, port, data_dir, with_worker=False) as server:
        server.run()
