"""Telling whether two addresses are the same forge's."""

from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}


def origin(url: str) -> tuple[str, str, int] | None:
    """Scheme, host and port; None for anything but a sound HTTP address."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname:
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def is_hosted_github(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def site_of(api_url: str) -> tuple[str, str, int] | None:
    """The origin that serves git. Only GitHub's own hosting keeps the API on another."""
    found = origin(api_url)
    if found and is_hosted_github(host := found[1].removeprefix("api.")):
        return found[0], host, found[2]
    return found
