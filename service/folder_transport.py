"""The embedded broker: a folder per queue, a file per message, and a named pipe that wakes the consumers.

kombu's own filesystem transport polls, can read a message that is half written, and takes it through /tmp.
"""

import os
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path
from queue import Empty
from select import select
from typing import Any
from uuid import uuid4

from kombu.transport import virtual
from kombu.utils.json import dumps, loads

POLL_SECONDS = 0.01


class Channel(virtual.Channel):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._bells: dict[str, FileIO] = {}

    def _folder(self, queue: str) -> Path:
        return Path(self.connection.client.transport_options["folder"], queue)

    def _messages(self, queue: str) -> list[str]:
        return [name for name in os.listdir(self._folder(queue)) if name.endswith(".json")]  # noqa: PTH208

    def _bell(self, queue: str) -> FileIO:
        """The queue's named pipe, which holds a byte for each message.

        It is opened for both reading and writing, so that opening never waits for another process.
        """
        if queue not in self._bells:
            path = self._folder(queue) / "bell"
            with suppress(OSError):
                os.mkfifo(path)
            if not path.is_fifo():
                # Some file systems have no pipes, such as Windows' own under WSL.
                path, self.connection.polling_interval = Path(os.devnull), POLL_SECONDS
            self._bells[queue] = FileIO(os.open(path, os.O_RDWR | os.O_NONBLOCK), "r+")
        return self._bells[queue]

    def _new_queue(self, queue: str, **_: Any) -> None:
        self._folder(queue).mkdir(parents=True, exist_ok=True)
        self._bell(queue)

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        draft = self._folder(queue) / f"{time.time_ns()}-{uuid4().hex}"
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(".json"))
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        self._bell(queue).write(b".")

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        self._bell(queue).read(1)
        for name in sorted(self._messages(queue)):
            # Whoever unlinks a message owns it. A power cut may have left it empty.
            with suppress(FileNotFoundError, ValueError):
                content = (path := self._folder(queue) / name).read_bytes()
                path.unlink()
                return loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def drain_events(self, timeout: float | None = None, callback: Any = None) -> None:
        try:
            super().drain_events(timeout, callback)
        except Empty:
            if self._active_queues:
                select(list(map(self._bell, self._active_queues)), [], [], timeout)
            raise

    def close(self) -> None:
        super().close()
        while self._bells:
            self._bells.popitem()[1].close()


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval: Any = None
