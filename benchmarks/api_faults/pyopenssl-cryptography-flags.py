"""Make a TLS context without connecting; botocore imports pyOpenSSL wherever it is installed."""

from OpenSSL import SSL

assert SSL.Context(SSL.SSLv23_METHOD).get_verify_mode() == SSL.VERIFY_NONE
