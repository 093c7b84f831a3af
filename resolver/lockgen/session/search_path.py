"""The order in which sources are asked, from the project's indexes and this machine's."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from lockgen.index.finder import SearchPath
from lockgen.inputs.configured_indexes import project_indexes
from lockgen.inputs.project_sources import ProjectSources
from lockgen.inputs.settings import Settings
from lockgen.inputs.specification import Specification
from lockgen.lockfile.record import Indexes
from lockgen.model.errors import BadInput
from lockgen.model.secrets import with_tokens_hidden, without_credentials, without_login
from lockgen.model.text import one_line
from lockgen.system.locations import expand_variables, local_path, origin
from lockgen.system.pip_config import default_index_url, pip_setting, public_index_url


def named_indexes(settings: Settings, spec: Specification) -> Indexes:
    """Those of the flags, the inputs, and the uv configuration beside the inputs."""
    hosts = tuple(dict.fromkeys((*settings.trusted_hosts, *spec.trusted_hosts)))
    for host in (host for host in hosts if not re.fullmatch(r"[\w.:\[\]-]+", host)):
        raise BadInput(f"--trusted-host takes a host name and perhaps a port, not {host!r}")
    own_index_url = spec.index_url
    for sources in project_indexes(spec.root, settings.inputs):
        own_index_url = own_index_url or sources.index_url
        spec.add_sources(sources, spec.root)
    spec.index_url = own_index_url
    return Indexes(
        settings.index_url or own_index_url,
        (*settings.extra_index_urls, *spec.extra_index_urls),
        (*settings.find_links, *spec.find_links),
        spec.no_index,
        tuple(sorted(spec.only_binary)),
        tuple(sorted(spec.no_binary)),
        tuple(spec.priority_index_urls),
        spec.best_match,
        dict(spec.package_indexes),
        tuple(spec.flat_index_urls),
        hosts,
    )


def with_the_machines(named: Indexes, machine: ProjectSources) -> Indexes:
    """The project's indexes, followed by those that pip and uv are configured with."""

    def existing(locations: Iterable[str]) -> list[str]:
        """An image's configuration often names a folder that it lacks, which pip passes over."""
        return [each for each in locations if (local_path(each) or Path()).exists()]

    before = existing(machine.before)
    if machine.index_url and pip_setting("index-url") and not named.index_url:
        before.append(machine.index_url)
    return msgspec.structs.replace(
        named,
        priority_index_urls=(*named.priority_index_urls, *before),
        extra_index_urls=(*named.extra_index_urls, *existing(machine.after)),
        find_links=(*named.find_links, *existing(machine.find_links)),
        flat_index_urls=(*named.flat_index_urls, *machine.flat),
        no_index=named.no_index or machine.no_index,
    )


def default_url(machine: ProjectSources) -> str:
    """pip's, or uv's where only uv has one."""
    return pip_setting("index-url") or machine.index_url or default_index_url()


def search_path(root: Path, indexes: Indexes, named: Indexes, default: str) -> SearchPath:
    """`indexes` are all of them, and `named` the project's own."""

    def sources(locations: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(source_of(each, root) for each in locations))

    main, default = source_of(indexes.index_url or default, root), source_of(default, root)
    priority, extra = sources(indexes.priority_index_urls), sources(indexes.extra_index_urls)
    in_order = list(dict.fromkeys([*priority, *extra, main]))
    if in_order[1:]:
        public = origin(public_index_url())
        in_order.sort(key=lambda index: (origin(index) == public, index == default))
    own = sources(filter(None, [named.index_url, *named.further_urls, *named.find_links]))
    find_links = sources(indexes.find_links)
    return SearchPath(
        indexes=[] if indexes.no_index else in_order,
        main=main,
        unordered=[index for index in extra if index not in priority],
        main_is_default=main == default,
        pooled=indexes.best_match,
        bound={
            name: source_of(url or default, root) for name, url in indexes.package_indexes.items()
        },
        flat=sources(indexes.flat_index_urls),
        find_links=find_links,
        wheelhouses=[e for e in (*in_order, *find_links) if local_path(e) and e not in own],
        named=[each for each in own if each != default and not local_path(each)],
    )


def source_of(location: str, root: Path) -> str:
    """The one spelling by which a source is known during a run."""
    url, mark, query = without_login(address_of(location, root)).partition("?")
    # A find-links page's own slash says what its links are relative to.
    return re.sub(r"(?<=/simple)/$", "", url) + mark + query


def address_of(location: str, root: Path) -> str:
    """With variables filled in, and with its credentials."""
    try:
        expanded = expand_variables(location)
        if not expanded.isprintable():
            raise ValueError("it holds a control character")
        if path := local_path(expanded):
            return (root / path).resolve().as_uri()
        with_tokens_hidden(expanded)  # from now on, in every message and in the cache
        parts = urlsplit(expanded)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it is not an http, https or file URL")
    except ValueError as error:
        shown = one_line(with_tokens_hidden(without_credentials(location)))
        raise BadInput(f"cannot use {shown} as a source of packages: {error}") from error
    return expanded
