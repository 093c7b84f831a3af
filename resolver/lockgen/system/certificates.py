"""Which certificates an HTTPS connection trusts."""

import os
import ssl
import sys
import threading
from contextlib import suppress

import certifi

from lockgen.model.errors import BadInput
from lockgen.system.network import NetworkSettings
from lockgen.system.once import Once


class Certificates:
    def __init__(self, settings: NetworkSettings) -> None:
        self._settings = settings
        self._contexts: Once[bool, ssl.SSLContext] = Once()

    def load_ahead(self) -> None:
        """OpenSSL parses the bundles without the GIL, so Python can go on importing."""

        def load() -> None:
            # The first connection meets the same error.
            with suppress(Exception):
                self.context(verifies=True)

        threading.Thread(target=load, daemon=True).start()

    def context(self, *, verifies: bool) -> ssl.SSLContext:
        return self._contexts.get(verifies, lambda: self._load(verifies=verifies))

    def _load(self, *, verifies: bool) -> ssl.SSLContext:
        # On Linux, truststore reads the same files as ssl does, but again for every connection.
        if is_linux := sys.platform == "linux":
            context = ssl.create_default_context()
        else:
            import truststore

            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not verifies:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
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
