"""The shares of a split fit. Each is a job, and what it reads and gives back are blobs of the fit's.

The jobs' subject and the blobs' owner is the fit, so they are deleted with its model.
"""

from typing import Final, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select

from isopleth.algorithms.core.sharing import Span
from isopleth.service.store.relations.core import blobs, jobs

SHARES: Final = "shares"
# The task of a share with no rows. The worker that takes it builds the fit's index at the same time as the
# fit's own worker, and so is ready when the first real shares come.
HEAD_START = "head-start"


class Share(NamedTuple):
    """Some rows of a task. `release`, `basis` and `task` are fingerprints, which a later attempt meets again.

    `offer` tells one attempt's inputs from another's.
    """

    fit: str
    release: str
    basis: str
    task: str
    offer: str
    start: int
    stop: int

    @classmethod
    def named(cls, name: str) -> "Share":
        fit, release, basis, task, offer, start, stop = name.split(".")
        return cls(fit, release, basis, task, offer, int(start), int(stop))

    @property
    def span(self) -> Span:
        return self.start, self.stop

    @property
    def name(self) -> str:
        """The id of its job, and the name of its result."""
        return ".".join(map(str, self))

    @property
    def recipe_name(self) -> str:
        return f"{self.fit}.recipe.{self.release}.{self.basis}"

    @property
    def inputs_name(self) -> str:
        return f"{self.fit}.inputs.{self.offer}"

    @property
    def prefix(self) -> str:
        """Begins the name of every share of its task."""
        return f"{self.fit}.{self.release}.{self.basis}.{self.task}."


def is_share(job_id: str) -> bool:
    return "." in job_id


def jobs_like(share: Share) -> ColumnElement[bool]:
    return (jobs.c.subject == share.fit) & jobs.c.id.startswith(share.prefix)


def offered(connection: Connection, like: Share) -> set[Share]:
    """The shares of the same task that have a job."""
    return set(map(Share.named, connection.scalars(select(jobs.c.id).where(jobs_like(like)))))


def finished(connection: Connection, like: Share) -> set[Share]:
    """Those that have a result."""
    return set(map(Share.named, stored(connection, like.fit, like.prefix)))


def stored(connection: Connection, fit: str, prefix: str) -> list[str]:
    names = select(blobs.c.name).where(blobs.c.owner == fit, blobs.c.name.startswith(prefix))
    return list(connection.scalars(names.where(blobs.c.chunk == 0)))


def discard(connection: Connection, fit: str) -> None:
    """With the fit's job locked. The jobs go first, as only one that still exists can commit a result."""
    connection.execute(delete(jobs).where(jobs.c.subject == fit, jobs.c.lane == SHARES))
    connection.execute(delete(blobs).where(blobs.c.owner == fit, blobs.c.name.startswith(f"{fit}.")))
