"""A request as nogoods, written out only as far as the search walks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.model.errors import Inconclusive
from lockgen.model.releases import Obstacle, Release
from lockgen.model.versions import allowed_bits, position
from lockgen.rules.findings import Finding
from lockgen.rules.rule import Case, covers
from lockgen.solver.nogoods import (
    ABSENT,
    WANTED,
    Asked,
    Assignment,
    Cause,
    Depends,
    Nogood,
    Term,
    Unusable,
    package_of,
)
from lockgen.solver.policy import Policy
from lockgen.solver.request import Provider, Request

_MAX_LOOKAHEAD = 48
_TRIES_IN_RANGE = 4
_NO_CHOICE, _UPGRADED, _KEPT, _FREE = range(4)


class Problem:
    def __init__(self, request: Request, provider: Provider) -> None:
        self.request = request
        self.provider = provider
        self.policy = Policy(request, provider)
        self.nogoods: list[Nogood] = []
        self.rejected: dict[str, dict[Version, Obstacle]] = defaultdict(dict)
        """Obstacles that only reading a release showed."""
        self.giving_way: list[str] = []
        """Packages that a rule has sent to choose after its other members."""
        self.extras_of: defaultdict[str, set[str]] = defaultdict(set)
        """The variables that stand for each package's extras."""
        self._versions: dict[str, Sequence[Version]] = {}
        self._states: dict[tuple[str, Version], int] = {}
        self._every_state: dict[str, int] = {}
        self._first_seen: dict[str, float] = {}
        self._matches: dict[tuple[str, str], int] = {}
        self._expanded: set[tuple[str, int]] = set()
        self.unusable: defaultdict[str, int] = defaultdict(int)
        """States that the policy has turned down, so that no walk asks twice."""
        self.skipping: set[str] = set()
        """Packages whose next releases may be passed over, and so are not read ahead."""
        self._tried: Counter[str] = Counter()
        self._limits: defaultdict[str, list[tuple[Requirement, Cause]]] = defaultdict(list)
        self._dormant: defaultdict[str, list[Finding]] = defaultdict(list)
        self._members_met: defaultdict[Finding, set[str]] = defaultdict(set)
        self._start()

    def every_state(self, variable: str) -> int:
        return self._every_state[variable]

    def versions_in(self, name: str, states: int) -> list[Version]:
        return [version for version, state in self._each_state(name) if state & states]

    def release(self, name: str, state: int) -> Release:
        return self.provider.release(name, self._versions[name][state.bit_length() - 2])

    def obstacle(self, release: Release) -> Obstacle | None:
        return self.policy.obstacle(release) or self.rejected[release.name].get(release.version)

    def matching(self, requirement: Requirement) -> int:
        key = requirement.name, str(requirement.specifier)
        if key not in self._matches:
            versions = self._load(requirement.name)
            if len(versions) == 1 and self.release(requirement.name, WANTED).unlocked:
                self._matches[key] = WANTED
            else:
                self._matches[key] = WANTED * allowed_bits(versions, requirement.specifier)
        return self._matches[key]

    def priority(self, variable: str, states: int) -> tuple[int, float]:
        """Lower is decided first, and so gets its way in a conflict."""
        name = package_of(variable)
        preferred = self.policy.preferred(name)
        if states.bit_count() == 1 and name == variable:
            rank = _NO_CHOICE
        elif name in self.request.upgrade or name in self.request.near:
            rank = _UPGRADED
        elif name in self.request.kept and preferred and (kept := self.state_of(name, preferred)):
            rank = _KEPT if name != variable or kept & states else _FREE
        else:
            rank = _FREE
        if rank == _UPGRADED and name in self.giving_way:
            rank = _FREE
        return rank, self._first_seen[name]

    def may_give_way(self, variable: str, states: int) -> bool:
        return self.priority(variable, states)[0] == _FREE

    def choose(self, variable: str, states: int) -> int:
        """The state that the policy prefers among these, or 0 where none is usable."""
        if variable != package_of(variable):
            return states & WANTED
        best = self.policy.best(variable, _UsableVersions(self, variable, states))
        return self.state_of(variable, best.version) if best else 0

    def state_of(self, name: str, version: Version) -> int:
        if (name, version) not in self._states:
            found = position(self._versions[name], version)
            self._states[name, version] = 0 if found is None else WANTED << found
        return self._states[name, version]

    def rule_out(self, name: str, states: int) -> None:
        self._add([(name, states)], Unusable(name, states))

    def assume(self, terms: Sequence[Term], cause: Cause) -> None:
        """The first term's releases that have been read are left out."""
        (name, states), *others = terms
        read = sum(state for variable, state in self._expanded if variable == name)
        self._add([(name, states & ~read), *others], cause)

    def was_read(self, name: str, state: int) -> bool:
        return name in self._versions and (name, state) in self._expanded

    def walks_back(self, name: str, state: int) -> bool:
        """Whether the releases to try after this one are the older ones."""
        own = self.policy.of_the_day(name)
        is_later = own is not None and self.release(name, state).version > own.version
        return not (is_later or self.request.anchor(name))

    def has_met(self, name: str) -> bool:
        return name in self._versions

    def expand(self, variable: str, state: int, decided: Assignment, others: int) -> bool:
        """Write out some of what follows from this state. False once nothing is left to write.

        An extra's package must be in `decided`. `others` are the states that could come next.
        """
        before = len(self.nogoods)
        name, _, extra = variable.rstrip("]").partition("[")
        chosen = decided[name] if extra else state
        if (variable, chosen) in self._expanded:
            return False
        release = self.release(name, chosen)
        self._wake_rules(release)
        if len(self.nogoods) > before:
            return True
        self._expanded.add((variable, chosen))
        if not extra:
            self._count_try(name, state, others)
        metadata = self.provider.metadata(release)
        if metadata.obstacle:
            self.rejected[name][release.version] = metadata.obstacle
            self.rule_out(name, chosen)
            return True
        premise = [(name, chosen), (variable, state)]
        for requirement in self.request.dependencies(metadata, extra):
            self._require(premise, requirement, Depends(release, extra, requirement))
        return True

    def _start(self) -> None:
        request = self.request
        for stated in request.constraints:
            limit = request.overridden(stated.requirement)
            self._limits[stated.name].append((limit, Asked(stated, constraint=True)))
        for release, limit in request.image_limits(self.provider):
            self._limits[limit.name].append((limit, Depends(release, "", limit)))
        self._dormant.update((name, list(cases)) for name, cases in request.binding_on.items())
        for stated in request.requirements:
            self._require([], request.overridden(stated.requirement), Asked(stated))
        for name, finding in request.needed.items():
            self._load(name)
            self._add([(name, ABSENT)], finding)

    def _load(self, name: str) -> Sequence[Version]:
        if name not in self._versions:
            self._versions[name] = versions = self.provider.versions(name)
            self._every_state[name] = (WANTED << len(versions)) - 1
            self._first_seen[name] = len(self._first_seen)
            for limit, cause in self._limits[name]:
                self._add([(name, ~(self.matching(limit) | ABSENT))], cause)
        return self._versions[name]

    def _each_state(self, name: str) -> Iterator[tuple[Version, int]]:
        return ((version, WANTED << n) for n, version in enumerate(self._versions[name]))

    def _require(self, premise: Sequence[Term], requirement: Requirement, cause: Cause) -> None:
        self._add([*premise, (requirement.name, ~self.matching(requirement))], cause)
        for variable in self._extra_variables(requirement):
            self._add([*premise, (variable, ABSENT)], cause)

    def _extra_variables(self, requirement: Requirement) -> Iterator[str]:
        for extra in sorted(requirement.extras):
            variable = f"{requirement.name}[{extra}]"
            self.extras_of[requirement.name].add(variable)
            self._every_state[variable] = ABSENT | WANTED
            yield variable

    def _wake_rules(self, release: Release) -> None:
        """A rule is written out once each member has turned up, so it never fetches a stranger."""
        image = self.request.image
        for finding in list(self._dormant[release.name]):
            case = finding.case
            if not covers(case.member(release.name), release.version):
                continue
            met = self._members_met[finding]
            met.add(release.name)
            unmet = (name for name in case.names if name not in met)
            if all(name in image and covers(case.member(name), image[name]) for name in unmet):
                for name in case.names:
                    self._dormant[name].remove(finding)
                self._add_rule(finding)

    def _add_rule(self, finding: Finding) -> None:
        present = [(member.name, self._covered(member)) for member in finding.case.members]
        # With every member left to the image, the fault is not the lock's.
        locked_in_turn = [[(name, ~ABSENT)] for name, _ in present]
        if not all(states & ABSENT for _, states in present):
            locked_in_turn = [[]]
        unmet = []
        for dependency in finding.case.required:
            unmet.append([(dependency.name, ~self._covered(dependency))])
            unmet += ([(variable, ABSENT)] for variable in self._extra_variables(dependency))
        for locked in locked_in_turn:
            for missing in unmet or [[]]:
                for compared in self._comparisons(finding.case) if finding.case.compare else [[]]:
                    self._add([*present, *locked, *missing, *compared], finding)
        settled = {*self.request.exact_pins, *self.request.target.fixed}
        others = {name for name, _ in present} - settled - {finding.gives_way}
        if others and finding.gives_way in self._versions:
            last = max(self._first_seen[name] for name in others)
            name = finding.gives_way
            self._first_seen[name] = max(self._first_seen[name], last + 0.5)
            self.giving_way.append(name)

    def _comparisons(self, case: Case) -> Iterator[list[Term]]:
        """For each version of one package, the versions of the other that compare so."""
        left, _, right = case.compared

        def held(name: str) -> list[tuple[Version | None, int]]:
            return [*self._each_state(name), (self.request.image.get(name), ABSENT)]

        for version, state in held(left):
            others = sum(s for other, s in held(right) if case.comparison_holds(version, other))
            yield [(left, state), (right, others)]

    def _covered(self, member: Requirement) -> int:
        """The states in which the machine would hold a version in the member's range."""
        versions = self._load(member.name)
        if len(versions) == 1 and self.release(member.name, WANTED).unlocked:
            covered = WANTED if covers(member, None) else 0
        else:
            early = (
                state
                for version, state in self._each_state(member.name)
                if version.is_prerelease and covers(member, version)
            )
            covered = WANTED * allowed_bits(versions, member.specifier) | sum(early)
        image = self.request.image
        in_image = member.name in image and covers(member, image[member.name])
        return covered | (ABSENT if in_image else 0)

    def _add(self, terms: Iterable[Term], cause: Cause) -> None:
        merged: dict[str, int] = {}
        for variable, states in terms:
            merged[variable] = merged.get(variable, self._every_state[variable]) & states
        if all(merged.values()):
            restricting = {
                v: states for v, states in merged.items() if states != self._every_state[v]
            }
            self.nogoods.append(Nogood(restricting, cause))

    def _count_try(self, name: str, state: int, others: int) -> None:
        self._tried[name] += 1
        if len(self._expanded) > self.request.effort:
            worst, tries = self._tried.most_common(1)[0]
            raise Inconclusive(
                f"gave up after trying {self.request.effort} releases, {tries} of them of {worst}",
                f"narrow the search with a lower bound on {worst}",
            )
        tries = self._tried[name]
        if not self.walks_back(name, state) or name in self.skipping:
            return
        is_guessed = tries <= _TRIES_IN_RANGE and self.provider.has_read(self.release(name, state))
        if tries > 1 and not is_guessed:
            # One refusal tends to be followed by more, so read ahead in growing batches.
            # After a few, look past what is allowed now: a parent walking back will allow more.
            older = self._every_state[name] & -(state << 1)
            reach = older if tries > _TRIES_IN_RANGE else older & others
            upcoming = _UsableVersions(self, name, reach)
            stable = (self.provider.release(name, v) for v in upcoming if not v.is_prerelease)
            self.provider.expect(list(islice(stable, min(2 * (tries - 1), _MAX_LOOKAHEAD))))


class _UsableVersions:
    """A set of states as versions, newest first, and lazily: a package can have thousands."""

    def __init__(self, problem: Problem, name: str, states: int) -> None:
        self._problem = problem
        self._name = name
        self._states = states & ~(ABSENT | problem.unusable[name])

    def __contains__(self, version: object) -> bool:
        state = self._problem.state_of(self._name, version) if isinstance(version, Version) else 0
        return bool(state & self._states)

    def __iter__(self) -> Iterator[Version]:
        problem, states = self._problem, self._states
        while states:
            state = states & -states
            states ^= state
            release = problem.release(self._name, state)
            if problem.policy.obstacle(release):
                problem.unusable[self._name] |= state
            else:
                yield release.version
