"""How this machine reaches the network: certificates and proxies."""

import os
from dataclasses import dataclass

from lockgen.system.pip_config import pip_setting


@dataclass(frozen=True)
class NetworkSettings:
    bundle: str | None = None
    client_certificate: str | None = None
    proxy: str | None = None

    @classmethod
    def from_environment(cls) -> "NetworkSettings":
        return cls(os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"))

    @classmethod
    def from_pip(cls) -> "NetworkSettings":
        """Whatever lets pip reach an index lets lockgen reach it."""
        return cls(
            pip_setting("cert") or cls.from_environment().bundle,
            pip_setting("client-cert"),
            pip_setting("proxy"),
        )
