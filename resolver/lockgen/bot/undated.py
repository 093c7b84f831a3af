"""What the bot says about upgrades that wait because their index gives no upload times."""

from collections.abc import Iterator

from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.model.versions import newer_than
from lockgen.solver.solution import Solution


def undated_warnings(solution: Solution) -> Iterator[str]:
    waiting = list(filter(None, (_waiting(solution, pin) for pin in solution.graph.pins.values())))
    if unknown := [str(each) for each in waiting if each.age_counts_from is None]:
        yield (
            f"the bot cannot upgrade to {listed(unknown)}: the index gives neither an upload time "
            "nor a Last-Modified date, so the cooldown cannot be kept. "
            "`--cooldown 0` upgrades without one"
        )
    if young := [str(each) for each in waiting if each.age_counts_from]:
        yield (
            f"the cooldown holds {listed(young)} by the Last-Modified date, since the index gives "
            "no upload time. If that date never ages, `--cooldown 0` upgrades without a cooldown"
        )


def _waiting(solution: Solution, pin: Release) -> Release | None:
    """The newest release that suits the target, if it has no upload time and must wait."""
    problem = solution.problem
    newer = newer_than(problem.provider.versions(pin.name), pin.version)
    for version in newer if pin.origin == "index" else ():
        release = problem.provider.release(pin.name, version)
        if not (release.obstacle or version.is_prerelease or release.yanked is not None):
            obstacle = None if release.uploaded else problem.obstacle(release)
            return release if obstacle and obstacle.kind == "date" else None
    return None
