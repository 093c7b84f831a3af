"""Giving requests one TLS context for all its connections."""

import warnings
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.exceptions import InsecureRequestWarning

from lockgen.system.certificates import Certificates
from lockgen.system.network import NetworkSettings

_CONNECTIONS = 64


class SharedTrustAdapter(HTTPAdapter):
    """requests would parse the whole certificate bundle again for every connection."""

    def __init__(self, settings: NetworkSettings, certificates: Certificates) -> None:
        super().__init__(pool_maxsize=_CONNECTIONS)
        self._settings = settings
        self._certificates = certificates
        if settings.trusted_hosts:
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] == "https":
            verifies = not self._settings.trusts(host["host"], host["port"])
            pool["ssl_context"] = self._certificates.context(verifies=verifies)
            pool["cert_reqs"] = "CERT_REQUIRED" if verifies else "CERT_NONE"
        return host, pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context decides."""
