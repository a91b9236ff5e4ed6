"""Download one address, and try again after a failure that may pass."""

import logging

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

_TIMEOUT_SECONDS = 30
_RETRY = Retry(
    total=5,
    connect=2,  # Fewer than for a busy server, since on a machine with no network each is in vain.
    read=2,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=0.5,
    retry_after_max=120,
    raise_on_status=False,
)

_log = logging.getLogger(__name__)


class DownloadError(Exception):
    """Its message is the cause, as a clause."""


def download(url: str) -> bytes:
    _log.info("Downloading %s", url)
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        try:
            response = session.get(url, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            # The message of a failed connection is several nested reprs; its class says as much.
            raise DownloadError(f"the connection failed ({type(error).__name__})") from None
    if not response.ok:
        raise DownloadError(f"the server answered {response.status_code}")
    return response.content
