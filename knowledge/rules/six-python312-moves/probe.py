"""Split a URL."""

import urllib3

assert urllib3.util.parse_url("http://localhost/a").path == "/a"
