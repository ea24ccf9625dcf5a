"""A client for the service: frames and arrays in, frames out."""

from isopleth.client.aliases import Alias
from isopleth.client.client import Client
from isopleth.client.errors import ServiceError
from isopleth.client.feeds import Feed
from isopleth.client.models import Dataset, Model
from isopleth.client.monitors import Monitor

__all__ = ["Alias", "Client", "Dataset", "Feed", "Model", "Monitor", "ServiceError"]
