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
_OF_A_FILE = r"^git\+|\.(whl|zip|tgz|tar\.\w+)$"
# A shorter value could be an ordinary word or a version.
_TOKEN_LENGTH = 16

_variables: dict[str, str] = {}
"""What this process has filled into URLs. Like the environment, it is the same for all threads."""


def remember_variable(name: str, value: str) -> None:
    """From now on, `redacted` shows `${NAME}` in place of this value."""
    _variables[f"${{{name}}}"] = value


def hidden_token(name: str) -> str | None:
    """The value behind a variable that `with_tokens_hidden` made up during this run."""
    return _variables.get(f"${{{name}}}")


def with_tokens_hidden(text: str) -> str:
    """A `${VARIABLE}` in place of each token in a URL's path, as Cloudsmith and Gemfury have.

    The variable is named after the host and the repository, so it is the same on every machine.
    """

    def hide(found: re.Match[str]) -> str:
        scheme, _, host, *folders = found[0].split("/")
        is_index = not re.search(_OF_A_FILE, found[0])
        for number, folder in enumerate(folders):
            before, after = ["", *folders][number], folders[number + 1 :]
            if _is_token(folder, before, after, is_index=is_index):
                folders[number] = _variable_for(folder, host, after)
        return "/".join([scheme, "", host, *folders])

    return re.sub(r"(?:git\+)?https?://[^\s?#]+", hide, text) if "://" in text else text


def _is_token(folder: str, before: str, after: Sequence[str], *, is_index: bool) -> bool:
    if not re.fullmatch(r"[\w=~-]+", folder) or after[:1] == ["_packaging"]:  # Azure's project id
        return False
    if before in ("t", "token", "auth") and len(folder) >= _TOKEN_LENGTH // 2:
        return True
    if len(folder) < _TOKEN_LENGTH:
        return False
    if re.fullmatch(r"(?i)[0-9a-f-]+", folder):
        # In the address of a file or a repository, it is a commit or the file's own hash.
        return is_index
    # Names are words and numbers. Random text changes between the two all the time.
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", folder)
    joints = len(pieces) - len(re.split(r"[_-]+", folder))
    return joints >= len(folder) / 5 and bool(after or is_index)


def _variable_for(token: str, host: str, after: Sequence[str]) -> str:
    repository = [each for each in after if re.fullmatch(r"[a-zA-Z][\w-]{0,14}", each)][:2]
    words = [host.rpartition("@")[2].partition(":")[0], *(e for e in repository if e != "simple")]
    name = re.sub(r"[^A-Z0-9]+", "_", "_".join(["lockgen", *words, "token"]).upper())
    while _variables.setdefault(f"${{{name}}}", token) != token:
        name += "_2"
    return f"${{{name}}}"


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


def is_secret_name(name: str) -> bool:
    """Of a variable, or of a parameter in a URL."""
    return re.search(_SECRET_KEY, name) is not None


def _is_secret(parameter: re.Match[str]) -> bool:
    value = parameter["value"]
    looks_random = len(value) >= _TOKEN_LENGTH and not re.search(r"[./]", value)
    return (is_secret_name(parameter["key"]) or looks_random) and not re.fullmatch(_VARIABLE, value)


def with_gaps(secrets: Sequence[str], url: str) -> str:
    """The URL with numbered gaps, which only someone with the secrets can fill."""
    pattern = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"\0{secrets.index(found[0])}\0", url) if secrets else url


def with_gaps_filled(secrets: Sequence[str], url: str) -> str:
    gaps = {f"\0{number}\0": secret for number, secret in enumerate(secrets)}
    return re.sub(r"\0\d+\0", lambda found: gaps.get(found[0], ""), url)
