"""Whatever lets pip reach an index lets lockgen, and the uv that it runs, reach it."""

import io
import ssl
import sys
import zipfile

import pytest
import trustme

from support.distributions import core_metadata, torch_files, wheel
from support.index import Index


@pytest.fixture
def authority(project):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        project.environment.pop(name, None)
    authority = trustme.CA()
    project.write("authority.pem", authority.cert_pem.bytes())
    return authority


@pytest.fixture
def tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture
def secure(tls, project):
    served = Index(tls)
    served.add("app 1.0")
    project.environment["PIP_INDEX_URL"] = served.url
    yield served
    served.close()


@pytest.mark.parametrize("way", ["SSL_CERT_FILE", "PIP_CERT", "PIP_TRUSTED_HOST", "line", "flag"])
def test_a_private_authority(secure, project, way):
    assert "SSL_CERT_FILE" in project.lock("app", code=3).stderr
    value = "127.0.0.1" if "HOST" in way else str(project.folder / "authority.pem")
    variables = {way: value} if way.isupper() else {}
    flags = ["--trusted-host", secure.root.removeprefix("https://")] if way == "flag" else []
    project.lock(
        "--trusted-host 127.0.0.1\napp" if way == "line" else "app", "--verify", *flags, **variables
    )


def test_a_handshake_that_fails_once_is_tried_again(authority, tls, secure, project):
    alerts = [ssl.ALERT_DESCRIPTION_DECODE_ERROR]
    tls.sni_callback = lambda *_: alerts.pop() if alerts else None
    project.lock("app", PIP_CERT="authority.pem")
    assert not alerts


def test_a_client_certificate(authority, tls, secure, project):
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(tls)
    client = project.write(
        "client.pem", authority.issue_cert("me").private_key_and_cert_chain_pem.bytes()
    )
    project.lock("app", "--verify", PIP_CERT="authority.pem", PIP_CLIENT_CERT=str(client))


def test_pips_proxy(index, other_index, project):
    other_index.add("app 1.0")
    # A proxy is asked for whole URLs. This one answers them itself.
    other_index.prefix = index.root
    project.environment.pop("NO_PROXY", None)
    project.environment.pop("no_proxy", None)
    project.lock("app", "--verify", PIP_PROXY=other_index.root)
    assert index.requests == []


@pytest.mark.slow
def test_a_mirror_that_ignores_ranges_can_serve_a_large_torch(index, project):
    index.ranges = False
    packed = io.BytesIO(
        wheel("torch", "2.0", core_metadata("torch", "2.0"), files=torch_files("12.1", [75]))[1]
    )
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("torch/lib/ballast.so", bytes(257 * 2**20))
    index.add_file("torch", "torch-2.0-py3-none-any.whl", packed.getvalue())
    project.lock("torch", "--gpu", "T4")
    assert "no kernels for the A100" in project.lock("torch", "--gpu", "A100", code=1).stderr


def test_the_process_ends_without_tearing_down_openssl(index, project):
    """Its exit handler frees what a prefetching thread may still be using."""
    index.add("app 1.0")
    project.write("requirements.in", "app")
    program = "import atexit; atexit.register(print, 'torn down'); import lockgen.__main__"
    result = project.call(sys.executable, "-c", program, "--target", "linux")
    assert "Locked 1 package" in result.stdout
    assert "torn down" not in result.stdout
