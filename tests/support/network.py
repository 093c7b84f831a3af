"""Variables that keep tests from other hosts, such as the registry that a Dockerfile names."""

import atexit
import socket
from urllib.parse import urlsplit

from lockgen.system.pip_config import default_index_url, pip_setting

# It never listens, so it refuses every connection, and nothing else can take its port.
_CLOSED = socket.socket()
_CLOSED.bind(("127.0.0.1", 0))
atexit.register(_CLOSED.close)


def only_loopback(*hosts, port=None):
    """Whatever is for another host goes to a proxy on loopback, by default a closed one."""
    proxy = f"http://127.0.0.1:{port or _CLOSED.getsockname()[1]}"
    direct = ",".join(["127.0.0.1", "localhost", *hosts])
    variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": direct}
    return variables | {name.upper(): value for name, value in variables.items()}


def also_the_index(*more):
    """For the live tests: pip's indexes, and conda-forge for Pythons and programs."""
    from pip._internal.models.index import PyPI
    from rattler import Channel

    extra = (pip_setting("extra-index-url") or "").split()
    urls = default_index_url(), *extra, Channel("conda-forge").base_url
    hosts = filter(None, (urlsplit(url).hostname for url in urls))
    return only_loopback(*hosts, PyPI.file_storage_domain, *more)
