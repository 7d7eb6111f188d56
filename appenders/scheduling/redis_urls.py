"""Spells a Redis URL so that Celery and the lock read it alike, and both check certificates."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
#: Those that both understand.
PARAMETERS = (
    *_FILES,
    "ssl_ca_path",
    "ssl_ca_data",
    "ssl_password",
    "ssl_ciphers",
    "ssl_cert_reqs",
    "ssl_check_hostname",
)


def with_certificate_checks(url: str) -> str:
    """Left alone, Celery checks nothing, and an older redis-py no host name. Raises ValueError."""
    address, _, query = url.partition("?")
    parameters = dict(parse_qsl(query))
    if not address.startswith("rediss://"):
        if any(name.startswith("ssl") for name in parameters):
            raise ValueError("TLS parameters need a URL that starts with rediss://")
        return url
    # Celery's manual writes CERT_REQUIRED, which redis-py refuses.
    check = parameters.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if check not in ("required", "optional", "none"):
        raise ValueError("ssl_cert_reqs takes required or none")
    parameters["ssl_cert_reqs"] = check
    if check != "none":
        is_off = re.fullmatch("(?i)false|no|off|0", parameters.get("ssl_check_hostname", ""))
        parameters["ssl_check_hostname"] = "false" if is_off else "true"
    for name in _FILES:
        if name in parameters and not Path(parameters[name]).is_file():
            raise ValueError(f"{name} names {parameters[name]}, which is not a file")
    return f"{address}?{urlencode(parameters)}"
