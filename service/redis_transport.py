"""The production broker: what a Redis URL means to Celery, and which servers will do."""

import os
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

from kombu.utils.url import parse_ssl_cert_reqs, parse_url

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.service.errors import Problem

# kombu's consumers call ZRANGE with BYSCORE.
MIN_VERSION = (6, 2)
SCHEMES = ("redis", "rediss", "redis+socket")
DEFAULTS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
# Left alone, kombu accepts any certificate.
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


def _flag(text: str) -> bool:
    return {"true": True, "false": False}[text.lower()]


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text)) < 1e6:
        raise ValueError
    return seconds


FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
# kombu reads the first kind from the URL, and takes the second only as transport options.
URL_OPTIONS: dict[str, Callable[[str], Any]] = {
    "ssl_cert_reqs": parse_ssl_cert_reqs,
    "ssl_check_hostname": _flag,
    **dict.fromkeys((*FILES, "credential_provider"), str),
}
TRANSPORT_OPTIONS: dict[str, Callable[[str], Any]] = {
    "socket_timeout": _seconds,
    "socket_connect_timeout": _seconds,
    "health_check_interval": _seconds,
    "socket_keepalive": _flag,
    "retry_on_timeout": _flag,
    "client_name": str,
}


def celery_settings(url: str) -> dict[str, Any]:
    """Celery's settings for this Redis URL. No error quotes the password."""
    # To kombu, a semicolon begins another URL.
    address, _, query = url.replace(";", "%3B").partition("?")
    scheme = _scheme(address)
    # The path of a Unix socket leaves no room for the database's number.
    readers = URL_OPTIONS | TRANSPORT_OPTIONS | ({"virtual_host": int} if scheme == "redis+socket" else {})
    texts = (VERIFIED if scheme == "rediss" else {}) | dict(parse_qsl(query))
    options: dict[str, Any] = dict(DEFAULTS)
    for name, text in list(texts.items()):
        if name not in readers:
            raise unknown("ISOPLETH_BROKER_URL option", name, readers)
        try:
            value = readers[name](text)
        except (KeyError, ValueError):
            raise InputError(f"ISOPLETH_BROKER_URL: {name} cannot be {text!r}.") from None
        if name in TRANSPORT_OPTIONS:
            options[name] = value
            del texts[name]
    return {"broker_url": f"{address}?{urlencode(texts)}".rstrip("?"), "broker_transport_options": options}


def _scheme(address: str) -> str:
    with suppress(ValueError):
        if "://" in address and (scheme := parse_url(address)["transport"]) in SCHEMES:
            return scheme
    raise InputError(
        "ISOPLETH_BROKER_URL must have the form redis://:password@host:port/0, or rediss:// for TLS. "
        "Percent-encode any /, ? or # in the password."
    )


def check(connection: Any) -> None:
    """Raises a `Problem` for what waiting will not mend, and another error if Redis is out of reach."""
    from redis.exceptions import AuthenticationError, RedisError, ResponseError

    for name, value in (connection.ssl or {}).items():
        if name in FILES and not os.access(value, os.R_OK):
            raise _unusable(f"ISOPLETH_BROKER_URL: {name} is {value!r}, which cannot be read.")
    try:
        connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)
    except (AuthenticationError, ResponseError) as error:
        # The reply to an unknown command goes on to quote its arguments, such as the password.
        reason = str(error).partition(", with args")[0]
        raise _unusable(f"Redis refuses ISOPLETH_BROKER_URL: {reason}") from None
    except RedisError as error:
        if isinstance(cause := error.__context__, ssl.SSLCertVerificationError):
            raise _unusable(
                f"Redis's certificate is not trusted ({cause.verify_message}). In ISOPLETH_BROKER_URL, use "
                "the host name that it is for, and give a private authority as ?ssl_ca_certs=FILE."
            ) from None
        raise
    # An account may be denied INFO.
    with suppress(ResponseError):
        server = connection.default_channel.client.info("server")
        version, needed = str(server["redis_version"]), ".".join(map(str, MIN_VERSION))
        if tuple(map(int, version.split(".")[:2])) < MIN_VERSION:
            raise _unusable(f"Redis {version} is too old. Isopleth needs {needed} or later.")
        if server.get("redis_mode") == "cluster":
            raise _unusable("Redis is in cluster mode, in which no job would run. Use a single server.")


def _unusable(detail: str) -> Problem:
    return Problem(503, "broker_unavailable", detail)
