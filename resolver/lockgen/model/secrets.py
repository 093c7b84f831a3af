"""Keeping passwords and tokens out of messages, the cache and the lock."""

import re
from collections.abc import Sequence
from urllib.parse import quote, urlsplit

# Left for `re` to compile on first use, since most runs meet no login.
_URL = r"(?i)[a-z][a-z0-9+.-]{0,20}://\S+"
_LOGIN = r"""(?ix)(?P<scheme>[a-z][a-z0-9+.-]{0,20}://)(?P<login>
    # A password that holds a slash, told from `host:8080/repository@branch`:
    [^/:\s\[]*:(?!\d*(?:/|\s|$))[^/@\s]*/[^@\s]*
    | (?!localhost:)[^/:.\s\[]*:\d*/[^@\s]*(?=@[\w-]+[.:][\w.:-]+/)
    | [^/\s]*
)@"""
_VARIABLE = r"\$\{\w+\}"
_LOGIN_BY_VARIABLES = r"([\w.-]+:)?\$\{\w+\}(:(\$\{\w+\})?)?"
_PARAMETER = r"""(?<=[?&])(?P<key>[^=&#\s]+)=(?P<value>[^&#\s'"`;]*[^&#\s'"`;:,.)])&?"""
_SECRET_KEY = r"(?i)sig|tok|cred|key|auth|secret|pass|pwd|access|session|sas"
# A shorter value could be an ordinary word or a version.
_TOKEN_LENGTH = 16

_variables: dict[str, str] = {}
"""What this process has filled into URLs. Like the environment, it is the same for all threads."""


def remember_variable(name: str, value: str) -> None:
    _variables[f"${{{name}}}"] = value


def without_login(url: str) -> str:
    """Drop user and password. `${TOKEN}` and ssh's user name are no secrets, and stay."""

    def strip(found: re.Match[str]) -> str:
        ssh_user = "ssh" in found["scheme"] and ":" not in found["login"]
        is_public = ssh_user or re.fullmatch(_LOGIN_BY_VARIABLES, found["login"])
        return found[0] if is_public else found["scheme"]

    return re.sub(_LOGIN, strip, url) if "@" in url else url


def has_slash_in_login(url: str) -> bool:
    return "@" in url and any("/" in found["login"] for found in re.finditer(_LOGIN, url))


def without_credentials(text: str) -> str:
    """Drop logins and secret query parameters from every URL in the text."""

    def strip(found: re.Match[str]) -> str:
        url = re.sub(_PARAMETER, lambda each: "" if _is_secret(each) else each[0], found[0])
        return url if url == found[0] else re.sub(r"[?&](?=\W*$|#)", "", url)

    text = without_login(text)
    return re.sub(_URL, strip, text) if "?" in text else text


def redacted(text: str) -> str:
    """For anything shown to a person: `${NAME}` also takes the place of its value."""

    def hide(found: re.Match[str]) -> str:
        url = found[0]
        for variable, value in list(_variables.items()):
            for form in {value, without_credentials(value), quote(value, safe="")}:
                url = re.sub(rf"(?<!\w){re.escape(form.rstrip('/') or form)}(?!\w)", variable, url)
        return url

    text = without_credentials(text)
    if _variables:
        text = re.sub(_URL, hide, text)
    for variable, value in list(_variables.items()):
        if len(value) >= _TOKEN_LENGTH:
            text = text.replace(value, variable)
    return text


def secrets_in(url: str) -> list[str]:
    """The parts after the host that came from a variable, or look like a token."""
    parameters = re.finditer(_PARAMETER, url) if "=" in url else ()
    found = [each["value"] for each in parameters if _is_secret(each)]
    parts = urlsplit(url)
    for value in list(_variables.values()):
        is_whole_url = "://" in value
        pieces = urlsplit(value).path.split("/") if is_whole_url else [value]
        found += [piece for piece in pieces if piece and piece in f"{parts.path}?{parts.query}"]
    return sorted(set(found))


def _is_secret(parameter: re.Match[str]) -> bool:
    value = parameter["value"]
    looks_random = len(value) >= _TOKEN_LENGTH and not re.search(r"[./]", value)
    named_so = re.search(_SECRET_KEY, parameter["key"]) is not None
    return (named_so or looks_random) and not re.fullmatch(_VARIABLE, value)


def with_gaps(secrets: Sequence[str], url: str) -> str:
    """The URL with numbered gaps, which only someone with the secrets can fill."""
    pattern = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"\0{secrets.index(found[0])}\0", url) if secrets else url


def with_gaps_filled(secrets: Sequence[str], url: str) -> str:
    gaps = {f"\0{number}\0": secret for number, secret in enumerate(secrets)}
    return re.sub(r"\0\d+\0", lambda found: gaps.get(found[0], ""), url)
