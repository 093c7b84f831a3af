"""How this machine reaches the network: certificates, proxies and trusted hosts."""

import os
from collections.abc import Sequence
from pathlib import Path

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

    def uv_variables(self, scratch: Path) -> dict[str, str]:
        """The same settings for uv, which trusts only one bundle once it is given any."""
        import ssl

        import certifi

        bundles = dict.fromkeys(
            [certifi.where(), ssl.get_default_verify_paths().cafile, self.bundle]
        )
        paths = [Path(each) for each in bundles if each]
        files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
        trusted = scratch / "certificates.pem"
        trusted.write_bytes(b"\n".join(file.read_bytes() for file in files if file.is_file()))
        variables = {
            "SSL_CERT_FILE": str(trusted),
            "SSL_CLIENT_CERT": self.client_certificate,
            "UV_INSECURE_HOST": " ".join(self.trusted_hosts),
            **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], self.proxy),
        }
        return {name: value for name, value in variables.items() if value}
