"""/v1/jobs"""

from isopleth.algorithms.core.state import Json
from isopleth.service.api.requests import caller, waiting
from isopleth.service.api.resource import PREFER, Resource
from isopleth.service.operations import jobs
from isopleth.service.schemas.common import Job

blueprint = Resource("jobs", "Work that a worker does, such as a feed's rebuild.")


@blueprint.call("GET", "/v1/jobs/<job_id>", {200: Job}, headers=[PREFER])
def get_job(job_id: str) -> Json:
    """Read a job's status"""
    if jobs.find(caller(), job_id)["status"] in jobs.UNFINISHED:
        with waiting() as wait:
            wait(job_id)
    return jobs.find(caller(), job_id)


@blueprint.call("POST", "/v1/jobs/<job_id>/cancel", {200: Job})
def cancel_job(job_id: str) -> Json:
    """Stop a job

    A job that has ended stays as it is.
    """
    jobs.cancel(caller(), job_id)
    return jobs.find(caller(), job_id)
