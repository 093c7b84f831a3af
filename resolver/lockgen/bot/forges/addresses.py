"""Telling whether two addresses are the same forge's."""

from lockgen.system.locations import origin


def is_hosted_github(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def site_of(api_url: str) -> tuple[str, str, int] | None:
    """The origin that serves git. Only GitHub's own hosting keeps the API on another."""
    found = origin(api_url)
    if found and is_hosted_github(host := found[1].removeprefix("api.")):
        return found[0], host, found[2]
    return found
