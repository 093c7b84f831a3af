"""The files that an HTML index page or find-links page links to."""

from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin

from lockgen.model.errors import FetchError
from lockgen.model.releases import Artifact
from lockgen.system.documents import decode


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.base = ""
        self.tags = 0
        self.files: list[Artifact] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags += 1
        values = {key: value or "" for key, value in attrs}
        if tag == "base":
            self.base = self.base or values.get("href", "")
        elif tag == "a" and "href" in values:
            url, fragment = urldefrag(values["href"])
            algorithm, _, digest = fragment.partition("=")
            metadata = values.get("data-core-metadata", values.get("data-dist-info-metadata"))
            self.files.append(
                Artifact(
                    unquote(url.partition("?")[0].rpartition("/")[2]),
                    url,
                    digest if algorithm == "sha256" else None,
                    values.get("data-requires-python"),
                    values.get("data-yanked"),
                    values.get("data-upload-time"),
                    None,
                    metadata not in (None, "false"),
                    metadata[7:] if metadata and metadata.startswith("sha256=") else None,
                )
            )


def parse_html(url: str, body: bytes) -> tuple[str, list[Artifact]]:
    links = _Links()
    try:
        links.feed(decode(body))
        base = urljoin(url, links.base)
    except (ValueError, AssertionError) as error:
        raise FetchError(url, f"{url} is not a valid index page: {error}") from error
    if not links.tags or links.rawdata.lstrip().startswith("<"):
        raise FetchError(url, f"{url} is not a valid index page: it is not whole HTML")
    return base, links.files
