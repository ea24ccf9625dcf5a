"""/v1/peer-checks"""

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.peers import PeerOptions
from isopleth.service.api.requests import json_in
from isopleth.service.api.resource import Resource
from isopleth.service.operations import peer_checks, range_replies
from isopleth.service.schemas.peer_checks import RANGE_REPLY, PeerCheck

blueprint = Resource("peer-checks", "Series judged against the rest of their fleet.", interruptible=True)


@blueprint.call(
    "POST",
    "/v1/peer-checks",
    {200: PeerCheck},
    query={"options": PeerOptions},
    body=RANGE_REPLY,
    read_only=True,
)
def check_peers(options: PeerOptions) -> Json:
    """Find the series that differ from their peers"""
    with range_replies.uncollected():
        return peer_checks.check(json_in(), options)
