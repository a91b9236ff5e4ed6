"""Download one address, and try again after a failure that may pass."""

import logging
import time
from email.utils import mktime_tz, parsedate_tz

import requests

_TIMEOUT_SECONDS = 30
_PAUSES_SECONDS = (1, 2, 4, 8)
_CONNECTION_RETRIES = 2
"""Fewer than for a busy server, since on a machine with no network each is in vain."""
_LONGEST_PAUSE_SECONDS = 120
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)

_log = logging.getLogger(__name__)


class DownloadError(Exception):
    """Its message is the cause, as a clause."""


def download(url: str) -> bytes:
    _log.info("Downloading %s", url)
    retries = 0
    while True:
        try:
            response = requests.get(url, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            # The message of a failed connection is several nested reprs; its class says as much.
            cause = f"the connection failed ({type(error).__name__})"
            may_pass = retries < _CONNECTION_RETRIES
            asked = 0.0
        else:
            if response.ok:
                return response.content
            cause = f"the server answered {response.status_code}"
            may_pass = response.status_code in _PASSING_STATUSES and retries < len(_PAUSES_SECONDS)
            asked = _seconds_to_wait(response.headers.get("Retry-After", "").strip())
        if asked > _LONGEST_PAUSE_SECONDS:
            raise DownloadError(f"{cause}, and asks for a wait of {asked / 60:,.0f} minutes")
        if not may_pass:
            raise DownloadError(cause)
        pause = max(asked, _PAUSES_SECONDS[retries])
        _log.warning("Trying again in %.0f s, since %s.", pause, cause)
        time.sleep(pause)
        retries += 1


def _seconds_to_wait(retry_after: str) -> float:
    """The header holds seconds or a date. Anything else counts as no wait."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0.0
