"""isopleth worker"""

import sys

import click

from isopleth.cli._service import data_dir_option, opened


@click.command("worker")
@data_dir_option
def command(data_dir: str | None) -> None:
    """Run jobs, and recover those that were lost."""
    with opened(data_dir) as service:
        from isopleth.service.logs import log_to_stderr
        from isopleth.workers.supervisor import supervise, worker_roles

        log_to_stderr()
    sys.exit(supervise(worker_roles(service.settings), service.settings.drain_seconds))
