"""Installing a lock into the project's environment."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from lockgen.index.access import IndexAccess
from lockgen.lockfile.record import Lock
from lockgen.model.errors import Refusal
from lockgen.model.requirements import requirement_name
from lockgen.model.text import counted, some_of
from lockgen.running.project_venv import Contents, ProjectVenv, read_contents, write_contents
from lockgen.system.context import Context
from lockgen.verify.builds import open_builder
from lockgen.verify.environment import PROJECT, Environment, stand_ins
from lockgen.verify.failures import error_tail
from lockgen.verify.locked_python import Failure
from lockgen.verify.own_project import install_project, is_a_package, is_pinned, put_on_the_path
from lockgen.verify.test_runners import resolve_runners
from lockgen.verify.virtualenv import Installed


def sync_venv(
    root: Path,
    prefix: Path,
    lock: Lock,
    access: IndexAccess,
    context: Context,
    runners: Sequence[str],
    *,
    with_project: bool,
) -> bool:
    """Makes it hold the lock, the project and these needs of tests. False if it already did."""
    minor, progress = lock.target.python_minor, context.progress
    contents = read_contents(prefix, minor)
    python = (prefix / "bin/python").resolve() if contents else None
    with open_builder(lock.target, access, context, python) as builder:
        further = resolve_runners(runners, root, lock, builder)
        env = ProjectVenv(prefix, builder.python)
        before = env.installed() if contents else {}
        is_new = contents is None
        if contents is None:
            contents = Contents(str(prefix), minor)
            env.renew()
        environment = Environment(root, env, builder)
        environment.held = contents.held
        is_in_the_lock = is_pinned(root, lock)
        builds_project = with_project and not is_in_the_lock and is_a_package(root)
        if not builds_project:
            environment.held.pop(PROJECT, None)
        try:
            with failures_refused():
                environment.install(lock, further=further)
            contents.runners = list(runners)
            if builds_project:
                failed = contents.unbuildable
                contents.unbuildable = install_project(root, lock, environment, failed, progress)
        finally:
            contents.held = environment.held
            write_contents(prefix, contents)
    is_installed = is_in_the_lock or PROJECT in environment.held
    put_on_the_path(root, env.site_packages, wanted=with_project and not is_installed)
    env.add_the_recorder()

    after = env.installed()
    if not is_new and before == after:
        return False
    progress.say(f"{changes_text(before, after)} in {prefix.name} (Python {minor})")
    new = set(map(requirement_name, runners)) - before.keys()
    if supplied := [str(each) for each in further if each.name in new]:
        progress.say(f"Supplied {some_of(supplied, 8)} for the tests, outside the lock")
    if stood_in := [f"{n} {v}" for n, v in stand_ins(lock).items() if n not in before]:
        progress.warn(
            f"the image has its own builds, so the index's {some_of(stood_in)} stood in for them; "
            "inside the image, use `lockgen sync --system`"
        )
    return True


def changes_text(before: Mapping[str, Installed], after: Mapping[str, Installed]) -> str:
    added = [name for name, each in after.items() if before.get(name) != each]
    text = f"Installed {counted(len(added), 'package')}"
    if removed := sorted(before.keys() - after.keys()):
        return f"{text} and removed {some_of(removed)}" if added else f"Removed {some_of(removed)}"
    return text


@contextmanager
def failures_refused() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        hint = "`lockgen --repair` searches for a change that installs"
        raise Refusal(
            f"the lock cannot be installed: {failure.summary}",
            hint if "build" in failure.summary or "installer" in failure.summary else "",
            output=error_tail(failure.output),
        ) from failure
