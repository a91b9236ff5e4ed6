"""The addresses that a build is given. They become links on a public page."""

from urllib.parse import urlsplit

from ..runs.result import ResultError


def check_repository(address: str) -> None:
    if not _is_on_the_web(address):
        raise ResultError(
            "--repository takes an http or https address with no space, user name or password in it, such as "
            "https://example.org/lab/board."
        )


def check_manual(address: str) -> None:
    if not (_is_on_the_web(address) or _is_a_path(address)):
        raise ResultError(
            "--manual takes an http or https address with no space, user name or password in it, or a path from the "
            "site's folder, such as manual/index.html."
        )


def link_to(address: str, root: str) -> str:
    """From a page that reaches the site's folder by `root`."""
    return address if _is_on_the_web(address) or address.startswith("/") else root + address


def _is_on_the_web(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    has_host = bool(parts.hostname) and "@" not in parts.netloc
    return parts.scheme in ("http", "https") and has_host and _is_one_word(address)


def _is_a_path(address: str) -> bool:
    # A browser takes two slashes, of either direction, for the start of a host's name.
    return _is_one_word(address) and not (address.startswith("//") or ":" in address or "\\" in address)


def _is_one_word(address: str) -> bool:
    return bool(address) and address.isprintable() and " " not in address
