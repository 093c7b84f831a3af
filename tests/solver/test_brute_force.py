"""The solver against exhaustive search. LOCKGEN_UNIVERSES sets how many seeds are tried."""

import itertools
import os
import random

import pytest
from packaging.version import Version

from lockgen.model.errors import Place
from lockgen.model.releases import Artifact, Metadata, Release
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.rules.rule import Case, Rule
from lockgen.rules.scope import active_cases
from lockgen.solver.explain import explain
from lockgen.solver.policy import Policy
from lockgen.solver.request import Request
from lockgen.solver.solve import Conflict, solve
from lockgen.solver.validation import validate
from lockgen.targets.target import Target

UNIVERSES = int(os.environ.get("LOCKGEN_UNIVERSES", 600))
BATCHES = 4
OPERATORS = {
    "": lambda have, want: True,
    "==": int.__eq__,
    "!=": int.__ne__,
    ">=": int.__ge__,
    "<=": int.__le__,
}


class Universe:
    """Needs are (name, operator, number, with_extra), so the oracle shares no parsing."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.counts = {name: rng.randint(2, 4) for name in "abcdef"[: rng.randint(4, 6)]}
        self.needs = {
            (name, number, extra): [self.need() for _ in range(rng.choice((0, 0, 1, 1, 2)))]
            for name, count in self.counts.items()
            for number in range(1, count + 1)
            for extra in (False, True)
        }
        self.roots = [self.need() for _ in range(rng.randint(1, 3))]
        self.constraints = [self.need(plain=True) for _ in range(rng.choice((0, 0, 1)))]
        self.image = {n: rng.randint(1, c) for n, c in self.counts.items() if rng.random() < 0.12}
        self.kept = {n: rng.randint(1, c) for n, c in self.counts.items() if rng.random() < 0.2}
        self.rules = [self.rule() for _ in range(rng.randint(0, 3))]

    def need(self, name=None, plain=False):
        name = name or self.random.choice(list(self.counts))
        operator = self.random.choice(["", *OPERATORS])
        extra = not plain and self.random.random() < 0.15
        return name, operator, self.random.randint(1, self.counts[name]), extra

    def rule(self):
        *members, last = self.random.sample(list(self.counts), self.random.randint(2, 4))
        required = [self.need(last, plain=True)] if self.random.random() < 0.4 else []
        return [self.need(name, plain=True) for name in members], required

    def accepts(self, pins):
        def met(need, versions):
            return need[0] in versions and OPERATORS[need[1]](versions[need[0]], need[2])

        pending = self.roots + [n for pin in pins.items() for n in self.needs[(*pin, False)]]
        extras = set()
        for need in pending:
            if not met(need, pins):
                return False
            if need[3] and need[0] not in extras:
                extras.add(need[0])
                pending += self.needs[need[0], pins[need[0]], True]
        machine = self.image | pins
        return all(met(c, pins) for c in self.constraints if c[0] in pins) and not any(
            any(member[0] in pins for member in members)
            and all(met(member, machine) for member in members)
            and not (required and met(required[0], machine))
            for members, required in self.rules
        )

    def is_solvable(self):
        return any(
            self.accepts({name: n for name, n in zip(self.counts, choice, strict=True) if n})
            for choice in itertools.product(*(range(c + 1) for c in self.counts.values()))
        )

    def request(self):
        image = {name: str(number) for name, number in self.image.items()}
        target = Target(name="t", python="3.11", preinstalled=image)
        rules = [
            Rule(
                id=f"r{number}",
                effect="require" if required else "forbid",
                reason="r",
                source="s",
                standing="reported",
                gives_way=members[0][0] if number == 1 else None,
                case=(Case(tuple(map(spelled, members)), tuple(map(spelled, required))),),
            )
            for number, (members, required) in enumerate(self.rules)
        ]
        return Request(
            target,
            [UserRequirement(parse_requirement(spelled(need)), Place("in")) for need in self.roots],
            [
                UserRequirement(parse_requirement(spelled(need)), Place("limits"))
                for need in self.constraints
            ],
            cases=active_cases(rules, target, None),
            kept={name: Version(str(number)) for name, number in self.kept.items()},
        )

    def versions(self, name):
        return [Version(str(number)) for number in range(self.counts[name], 0, -1)]

    def release(self, name, version):
        return Release(name, version, files=(Artifact(f"{name}-{version}-py3-none-any.whl", ""),))

    def metadata(self, release):
        key = release.name, release.version.major
        texts = [spelled(need) for need in self.needs[(*key, False)]]
        texts += [f"{spelled(need)}; extra == 'x'" for need in self.needs[(*key, True)]]
        return Metadata(tuple(map(parse_requirement, texts)))

    def image_requirements(self):
        return {}

    def has_read(self, release):
        return False

    def expect(self, releases):
        pass


def spelled(need):
    name, operator, number, extra = need
    return name + ("[x]" if extra else "") + (f"{operator}{number}" if operator else "")


@pytest.mark.parametrize("batch", range(BATCHES))
def test_solver_agrees_with_brute_force(batch):
    outcomes = set()
    for seed in range(batch, UNIVERSES, BATCHES):
        universe = Universe(seed)
        request = universe.request()
        try:
            pins = solve(request, universe).graph.pins
        except Conflict as conflict:
            assert not universe.is_solvable(), f"seed {seed}: a false 'impossible'"
            assert explain(conflict), f"seed {seed}"
            outcomes.add("impossible")
            continue
        numbers = {name: pin.version.major for name, pin in pins.items()}
        assert universe.accepts(numbers), f"seed {seed}: an invalid answer"
        assert validate(request, universe, pins) == [], f"seed {seed}"
        outcomes.add("solved")
    assert outcomes == {"solved", "impossible"}


def test_validation_agrees_with_brute_force_on_arbitrary_pins():
    verdicts = set()
    for seed in range(400):
        universe = Universe(seed)
        numbers = {name: universe.random.randint(1, 2) for name in list(universe.counts)[1:]}
        pins = {name: universe.release(name, Version(str(n))) for name, n in numbers.items()}
        passed = validate(universe.request(), universe, pins) == []
        assert passed == universe.accepts(numbers), f"seed {seed}"
        verdicts.add(passed)
    assert verdicts == {True, False}


def solved_pins(universe):
    try:
        pins = solve(universe.request(), universe).graph.pins
    except Conflict:
        return None
    return {name: pin.version.major for name, pin in pins.items()}


def improvable(universe, pins):
    """The pins that could take a version they rank higher, with every other pin staying."""
    for name, number in pins.items():
        first = universe.kept.get(name) or universe.image.get(name)
        higher = {*range(number + 1, universe.counts[name] + 1), first} - {None}
        if number != first and any(universe.accepts(pins | {name: other}) for other in higher):
            yield name


def test_no_pin_could_be_newer_or_stay_where_it_was():
    for seed in range(UNIVERSES // 2):
        universe = Universe(seed)
        assert not list(improvable(universe, solved_pins(universe) or {})), f"seed {seed}"


def test_that_oracle_rejects_a_solver_that_prefers_the_oldest(monkeypatch):
    ordered = Policy._ordered
    monkeypatch.setattr(Policy, "_ordered", lambda *each: reversed(list(ordered(*each))))
    universes = map(Universe, range(20))
    assert any(list(improvable(each, solved_pins(each) or {})) for each in universes)


def test_the_pins_are_the_same_without_the_forward_pass(monkeypatch):
    seeds = [2676, 5087, 5578, 8009, 12297, 17649, *range(UNIVERSES // 2)]
    with_it = {seed: solved_pins(Universe(seed)) for seed in seeds}
    monkeypatch.setattr("lockgen.solver.solve.walk_forward", lambda partial: None)
    assert {seed: solved_pins(Universe(seed)) for seed in seeds} == with_it
