"""Giving requests one TLS context for all its connections."""

import ssl
import warnings
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.exceptions import InsecureRequestWarning

from lockgen.system.certificates import Certificates

_CONNECTIONS = 64


class SharedTrustAdapter(HTTPAdapter):
    """requests would parse the whole certificate bundle again for every connection."""

    def __init__(self, certificates: Certificates) -> None:
        super().__init__(pool_maxsize=_CONNECTIONS)
        self._certificates = certificates

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] == "https":
            context = self._certificates.context_for(host["host"], host["port"])
            verifies = context.verify_mode != ssl.CERT_NONE
            pool["ssl_context"] = context
            pool["cert_reqs"] = "CERT_REQUIRED" if verifies else "CERT_NONE"
            if not verifies:
                warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        return host, pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context decides."""
