"""The error that the client raises."""

from typing import Any


class ServiceError(Exception):
    """A refused call, a failed job, or a service that cannot be reached (`code` is then `unreachable`)."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.status: int | None = problem.get("status")
        self.errors: dict[str, Any] = problem.get("errors") or {}

    def __str__(self) -> str:
        return f"{self.detail} [{self.code}]"
