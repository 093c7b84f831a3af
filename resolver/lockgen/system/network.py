"""How this machine reaches the network: certificates, proxies and trusted hosts."""

import os
from collections.abc import Sequence

import msgspec

from lockgen.system.pip_config import pip_setting


class NetworkSettings(msgspec.Struct, frozen=True):
    bundle: str | None = None
    """Certificates to trust besides the system's and certifi's."""
    client_certificate: str | None = None
    proxy: str | None = None
    trusted_hosts: Sequence[str] = ()

    @classmethod
    def from_environment(cls) -> "NetworkSettings":
        return cls(os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"))

    @classmethod
    def from_pip(cls, trusted_hosts: Sequence[str] = ()) -> "NetworkSettings":
        """Whatever lets pip reach an index lets lockgen reach it."""
        return cls(
            pip_setting("cert") or cls.from_environment().bundle,
            pip_setting("client-cert"),
            pip_setting("proxy"),
            [*trusted_hosts, *(pip_setting("trusted-host") or "").split()],
        )

    def trusts(self, host: str, port: int | None) -> bool:
        return not {host, f"{host}:{port or 443}"}.isdisjoint(map(str.lower, self.trusted_hosts))
