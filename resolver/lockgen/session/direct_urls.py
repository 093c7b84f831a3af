"""Reading all of a project's git, archive and folder requirements."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from lockgen.index.direct_urls import DirectUrl, DirectUrlReader, asked_for
from lockgen.inputs.links import Link, parse_link
from lockgen.inputs.specification import Specification
from lockgen.model.errors import BadInput, LockgenError
from lockgen.model.requirements import (
    UserRequirement,
    parse_requirement,
    requirement_name,
    with_extras,
)
from lockgen.system.locations import local_path
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target

_AT_ONCE = 8


def read_links(
    spec: Specification, target: Target, reader: DirectUrlReader, pinned: Mapping[str, str]
) -> dict[str, DirectUrl]:
    """Each link also becomes a requirement. Links among its own dependencies are followed."""
    interpreter = Interpreter(target)
    found: dict[str, DirectUrl] = {}
    wave = [link for link in spec.links if interpreter.applies(link.requirement)]
    roots = True
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while wave:
            pending = [
                (x, pool.submit(reader.read, x, pinned.get(asked_for(x, spec.root)))) for x in wave
            ]
            wave = []
            for link, future in pending:
                try:
                    direct = _admit(future.result(), found, target)
                    _adopt_sources(direct, spec)
                    wave += [
                        x
                        for x in _own_links(direct, interpreter)
                        if x.requirement.name not in found
                    ]
                except (LockgenError, ValueError) as error:
                    known = error if isinstance(error, LockgenError) else BadInput(str(error))
                    spec.problems.append(known.at(link.place))
                    continue
                if roots and link not in spec.constraint_links:
                    asked = parse_requirement(
                        with_extras(direct.release.name, link.requirement.extras)
                    )
                    spec.requirements.append(UserRequirement(asked, link.place))
            roots = False
    return found


def _admit(direct: DirectUrl, found: dict[str, DirectUrl], target: Target) -> DirectUrl:
    name = direct.release.name
    if name in target.fixed:
        raise BadInput(f"the {target.name} image fixes {name}, so a URL cannot replace it")
    first = found.setdefault(name, direct)
    if first.release.url != direct.release.url:
        raise BadInput(f"{name} already comes from {first.release.url} ({first.link.place})")
    return direct


def _own_links(direct: DirectUrl, interpreter: Interpreter) -> list[Link]:
    extras = ("", *direct.link.requirement.extras)
    texts = (text for text in direct.declaration.requires if "@" in text)
    links = (parse_link(text, direct.link.place) for text in texts)
    # Somebody else's metadata does not get to read this machine's variables.
    return [
        link
        for link in links
        if link
        and "${" not in link.location
        and any(interpreter.applies(link.requirement, e) for e in extras)
    ]


def _adopt_sources(direct: DirectUrl, spec: Specification) -> None:
    """A folder is the user's own project. A repository only gets to bind its own dependencies."""
    folder = local_path(direct.link.location)
    needed = set(map(requirement_name, direct.declaration.requires))
    for sources in direct.sources:
        if folder:
            spec.add_sources(sources, spec.root / folder / direct.link.subdirectory)
            continue
        bound = {name: url for name, url in sources.bound.items() if name in needed}
        for name, url in bound.items():
            if url and ("${" in url or local_path(url)):
                raise BadInput(f"{direct.asked} takes {name} from {url}, which is not a plain URL")
        spec.bind({name: url for name, url in bound.items() if name not in spec.package_indexes})
