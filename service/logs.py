"""Logs as lines of JSON on standard error, with no secrets and none of the records' contents."""

import logging
import traceback
from contextvars import ContextVar
from typing import Any

import orjson

logger = logging.getLogger("isopleth")
# Facts that are added to every log line of the current call, such as the name of its API key.
noted: ContextVar[dict[str, Any] | None] = ContextVar("noted", default=None)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": round(record.created, 3), "level": record.levelname.lower(), "pid": record.process}
        line |= {"event": record.getMessage(), **getattr(record, "facts", {})}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote a record, so only its kind and place are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return orjson.dumps(line, default=str).decode()


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)


def note(**facts: Any) -> None:
    noted.set((noted.get() or {}) | facts)


def log(event: str, error: BaseException | None = None, **facts: Any) -> None:
    # `logger.log` would search the stack for its caller, on every request.
    if logger.isEnabledFor(level := logging.ERROR if error else logging.INFO):
        facts |= noted.get() or {}
        raised = (type(error), error, error.__traceback__) if error else None
        logger.handle(logger.makeRecord(logger.name, level, "", 0, event, (), raised, extra={"facts": facts}))
