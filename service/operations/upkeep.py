"""What the embedded database's files need from time to time."""

from isopleth.service.context import Service
from isopleth.service.store import sqlite_file


def sweep(service: Service) -> None:
    if service.database.embedded:
        sqlite_file.sweep(service.database.file)
