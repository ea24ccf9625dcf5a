"""Load on a running service, from wrk."""

import json
import subprocess
import tempfile
from dataclasses import dataclass

SCRIPT = """
local calls, at = {}, 0
function init() for _, call in ipairs({%s}) do
  table.insert(calls, wrk.format(call[1], call[2], {["Content-Type"] = "application/json"}, call[3]))
end end
function request() at = at + 1; return calls[at %% #calls + 1] end
function done(summary, latency)
  local e = summary.errors
  local errors = e.connect + e.read + e.write + e.status + e.timeout
  io.write(string.format('\\n{"calls": %%d, "seconds": %%f, "errors": %%d, "slow_ms": %%f}',
    summary.requests, summary.duration / 1e6, errors, latency:percentile(99) / 1e3))
end
"""


@dataclass(frozen=True)
class Load:
    calls: int
    seconds: float
    errors: int
    # The 99th percentile.
    slow_ms: float

    @property
    def rate(self) -> float:
        return self.calls / self.seconds


def wrk(url: str, calls: list[tuple[str, str, object]], seconds: int, connections: int = 16) -> Load:
    """Sends the calls, each a method, a path and JSON or None, in rotation."""
    entries = []
    for method, path, body in calls:
        text = "nil" if body is None else f"[==[{json.dumps(body)}]==]"
        entries.append(f'{{"{method}", "{path}", {text}}}')
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(SCRIPT % ", ".join(entries))
        script.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", script.name, url]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Load(**json.loads(output.splitlines()[-1]))
