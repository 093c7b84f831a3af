"""Which certificates an HTTPS connection trusts."""

import os
import ssl
import sys
import warnings
from typing import Any

import certifi
import truststore
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InsecureRequestWarning

from lockgen.model.errors import BadInput
from lockgen.system.network import NetworkSettings
from lockgen.system.once import Once

_CONNECTIONS = 64


class SharedTrustAdapter(HTTPAdapter):
    """requests would parse the whole certificate bundle again for every connection."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(pool_maxsize=_CONNECTIONS)
        self._settings = settings
        self._contexts: Once[bool, ssl.SSLContext] = Once()

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] == "https":
            verifies = not self._settings.trusts(host["host"], host["port"])
            pool["ssl_context"] = self._contexts.get(verifies, lambda: self._context(verifies))
            pool["cert_reqs"] = "CERT_REQUIRED" if verifies else "CERT_NONE"
        return host, pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context decides."""

    def _context(self, verifies: bool) -> ssl.SSLContext:
        # On Linux, truststore reads the same files as ssl does, but again for every connection.
        is_linux = sys.platform == "linux"
        context = (
            ssl.create_default_context()
            if is_linux
            else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
        if not verifies:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        bundle = self._settings.bundle or certifi.where()
        try:
            if os.path.isdir(bundle):
                context.load_verify_locations(capath=bundle)
            elif not (is_linux and bundle == ssl.get_default_verify_paths().cafile):
                context.load_verify_locations(bundle)
            if self._settings.client_certificate:
                bundle = self._settings.client_certificate
                context.load_cert_chain(bundle)
        except OSError as error:
            raise BadInput(f"cannot load the certificates in {bundle}: {error}") from error
        return context
