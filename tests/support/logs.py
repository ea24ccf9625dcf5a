"""Log lines from known templates."""

import string
import uuid
from datetime import datetime, timedelta

import numpy as np

TEMPLATES = [
    "Connection from {ip} closed after {n} ms",
    "Accepted publickey for {user} from {ip} port {n}",
    "Failed password for {user} from {ip} port {n}",
    "GET /api/orders/{n} returned {status} in {n}ms",
    "session opened for user {user} by (uid={n})",
    "session closed for user {user}",
    "Receiving block blk_-{n} src: /{ip}:{n} dest: /{ip}:{n}",
    "Job {uuid} finished, wrote {n} rows to {path}",
    "Cache miss for key {token}",
    "Disk usage on /dev/sda{n} is at {n}%.",
    "Timeout while calling {service} for {user}, retry {n} of 5",
    "Heartbeat ok",
]
HEADERS = {
    "bare": "",
    "iso": "{time:%Y-%m-%dT%H:%M:%S.%fZ} {level} [worker-{n}] ",
    "syslog": "{time:%b %e %H:%M:%S} {host} app[{n}]: ",
    "asctime": "[{time:%a %b %d %H:%M:%S %Y}] [{level}] ",
}
CHOICES = {
    "user": ["root", "alice", "bob", "carol", "dave", "erin", "deploy"],
    "service": ["billing", "search", "mailer", "ledger", "auth"],
    "path": [f"/var/{a}/{b}.csv" for a in ("out", "tmp") for b in ("sales", "stock", "staff")],
    "status": [200, 404, 500],
    "level": ["INFO", "WARN", "DEBUG"],
    "host": ["north", "south"],
}


class _Values(dict):
    def __init__(self, rng, time):
        super().__init__(time=time)
        self.rng = rng

    def __missing__(self, name):
        rng = self.rng
        if name in CHOICES:
            return CHOICES[name][rng.integers(len(CHOICES[name]))]
        if name == "ip":
            return ".".join(map(str, rng.integers(256, size=4)))
        if name == "token":
            return "".join(rng.choice(list(string.ascii_lowercase), 8))
        return uuid.UUID(bytes=rng.bytes(16)) if name == "uuid" else rng.integers(10 ** rng.integers(1, 6))


def log_lines(count, header="bare", seed=0, start=datetime(2025, 6, 28)):
    """The lines, over six days, and each one's template. Their shares follow Zipf's law."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, len(TEMPLATES) + 1)
    truth = rng.choice(len(TEMPLATES), count, p=shares / shares.sum())
    times = (start + timedelta(days=day) for day in np.sort(rng.uniform(0, 6, count)))
    lines = [
        (HEADERS[header] + TEMPLATES[template]).format_map(_Values(rng, time))
        for template, time in zip(truth, times, strict=True)
    ]
    return lines, truth
