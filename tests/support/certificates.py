"""Self-signed certificates. A client trusts one by taking it as its authority."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.support.installed import program


class Certificate(NamedTuple):
    file: Path
    key: Path


def certificate(folder: Path, name: str) -> Certificate:
    """`name` is as in subjectAltName: `IP:127.0.0.1`, or `DNS:other.example`."""
    stem = name.partition(":")[2]
    made = Certificate(folder / f"{stem}.crt", folder / f"{stem}.key")
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", "/CN=test", "-addext", f"subjectAltName={name}"]
    subprocess.run([*command, "-out", made.file, "-keyout", made.key], check=True, capture_output=True)
    return made
