"""Who may see the page and press its buttons."""

import ipaddress
import os
import re
import secrets
from collections.abc import Mapping
from urllib.parse import urlsplit

from nvm_perception.errors import InputError

TOKEN_VARIABLE = "NVM_VIEW_TOKEN"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def token_for(host: str) -> str:
    """The user's own; or else a new one, unless only this computer can connect."""
    if (given := os.environ.get(TOKEN_VARIABLE)) is None:
        return "" if is_loopback(host) else secrets.token_urlsafe(18)
    if not re.fullmatch(r"[\w-]{16,200}", given, re.ASCII):
        raise InputError(f"{TOKEN_VARIABLE} must be 16 to 200 letters, digits, - and _")
    return given


def _host_of(address: str) -> str:
    try:
        return urlsplit(f"//{address}").hostname or ""
    except ValueError:
        return ""


def refusal(token: str, headers: Mapping[str, str], given: str, presses: bool) -> str:
    """Why a request with these headers, and the token `given`, is not served. Empty if it is."""
    host = headers.get("Host", "")
    if token and not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return "This page needs its token. Open the whole address that `nvm view` printed."
    # A site can point its own name at loopback, and is then the page's origin to a browser.
    if not token and not is_loopback(_host_of(host)):
        return "Without a token, this page answers only to localhost."
    if (origin := headers.get("Origin")) and origin.partition("://")[2] != host:
        return "Another site's page may not use this one."
    # Only a page of our own origin can send this type without first asking us.
    if presses and headers.get("Content-Type") != "application/json":
        return "A press must be sent as application/json."
    return ""
