"""Reading all of a job's git, archive and folder requirements."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from lockgen.index.direct import Direct, DirectReader, asked_for
from lockgen.inputs.links import Link, parse_link
from lockgen.inputs.wishes import Wishes
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target
from lockgen.values.errors import BadInput, LockgenError
from lockgen.values.requirements import Demand, parse_requirement, with_extras

_AT_ONCE = 8


def read_links(
    wishes: Wishes, target: Target, reader: DirectReader, pinned: Mapping[str, str]
) -> dict[str, Direct]:
    """Each link also becomes a requirement. Links among its own dependencies are followed."""
    interpreter = Interpreter(target)
    found: dict[str, Direct] = {}
    wave = [link for link in wishes.links if interpreter.needs(link.requirement)]
    roots = True
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while wave:
            pending = [(x, pool.submit(reader.read, x, pinned.get(asked_for(x)))) for x in wave]
            wave = []
            for link, future in pending:
                try:
                    direct = _admit(future.result(), found, target)
                    wave += [
                        x
                        for x in _own_links(direct, interpreter)
                        if x.requirement.name not in found
                    ]
                except (LockgenError, ValueError) as error:
                    known = error if isinstance(error, LockgenError) else BadInput(str(error))
                    wishes.problems.append(
                        type(known)(f"{link.place}: {known.message}", known.hint)
                    )
                    continue
                if roots and link not in wishes.constraint_links:
                    asked = parse_requirement(
                        with_extras(direct.release.name, link.requirement.extras)
                    )
                    wishes.requirements.append(Demand(asked, link.source, link.line))
            roots = False
    return found


def _admit(direct: Direct, found: dict[str, Direct], target: Target) -> Direct:
    name = direct.release.name
    if name in target.fixed:
        raise BadInput(f"the {target.name} image fixes {name}, so a URL cannot replace it")
    first = found.setdefault(name, direct)
    if first.release.url != direct.release.url:
        raise BadInput(f"{name} already comes from {first.release.url} ({first.link.place})")
    return direct


def _own_links(direct: Direct, interpreter: Interpreter) -> list[Link]:
    extras = ("", *direct.link.requirement.extras)
    texts = (text for text in direct.declaration.requires if "@" in text)
    links = (parse_link(text, direct.link.source, direct.link.line) for text in texts)
    # Somebody else's metadata does not get to read this machine's variables.
    return [
        link
        for link in links
        if link
        and "${" not in link.location
        and any(interpreter.needs(link.requirement, e) for e in extras)
    ]
