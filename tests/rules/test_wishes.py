"""With no --code, a rule about one feature is obeyed where that costs nothing."""

import pytest

USES = 'uses = ["jitter"]\n'


@pytest.fixture
def pair(index, project):
    index.add("vision 1", "arrays")
    index.add("arrays 1")
    index.add("arrays 2")
    project.rule("hue", "vision<2", "arrays>=2", extra=USES)
    return index


def test_it_steers_explains_and_stays(pair, project):
    assert "holds arrays at 1, in case your code uses jitter" in project.lock("vision").stdout
    before = project.files()
    project.run()
    assert project.files() == before
    assert "rule hue: It breaks." in project.run("why", "arrays").stdout


def test_code_that_does_not_use_it_is_not_held(pair, project):
    project.lock("vision", "--code", project.write("train.py", "import vision").name)
    assert project.pins()["arrays"] == "2"


def test_it_yields_to_the_users_range(pair, project):
    assert "advisory hue" in project.lock("vision\narrays>=2").stdout


@pytest.mark.parametrize("extra", ['security = "It lacks a fix."', 'unless = ["helper"]'])
def test_it_pays_no_security_fix_and_waits_for_a_cure_by_addition(pair, project, extra):
    project.rule("hue", "vision<2", "arrays>=2", extra=USES + extra)
    project.lock("vision")
    assert project.pins()["arrays"] == "2"


def test_nor_the_fix_that_another_rule_names(pair, project):
    project.rule("guard", "arrays>=2", extra='uses = ["load"]\nsecurity = "It lacks a fix."')
    project.lock("vision")
    assert project.pins()["arrays"] == "2"


@pytest.mark.parametrize("price", ["build", "ancient", "pre-release"])
def test_it_takes_no_poor_release(index, project, price):
    index.add("vision 1", "arrays")
    index.add("arrays 2")
    if price == "build":
        index.add_source("arrays 1", {"setup.py": "setup(name='arrays')"})
    elif price == "ancient":
        index.add("arrays 1", day="2018-01-01")
    else:
        index.add("arrays 1a1")
    project.rule("hue", "vision<2", "arrays>=2", extra=USES)
    project.lock("vision")
    assert project.pins()["arrays"] == "2"


def test_it_does_not_retreat_to_before_a_fault_whose_cure_is_out_of_reach(index, project):
    for version in (1, 2, 3):
        index.add(f"vision {version}")
    project.rule("hue", "vision==2", extra=USES)
    project.rule("helper", "vision>=2", require=["absent"], extra=USES)
    project.lock("vision<3")
    assert project.pins() == {"vision": "2"}


def test_it_leaves_the_image_alone(pair, project):
    project.write("image.toml", '[preinstalled]\narrays = "2"')
    project.lock("vision", target="image.toml")
    assert project.pins("image")["arrays"] == "2"


def test_a_requested_package_counts_as_used(index, project):
    index.add("bitsandbytes 0.44.0", "triton")
    index.add("triton 3.1.0")
    index.add("setuptools 80.0")
    project.lock("bitsandbytes", "--code", project.write("train.py", "print(1)").name)
    assert "setuptools" in project.pins()
    project.run("check", project.write("pins.txt", "triton==3.1.0"))
    project.run("check", project.write("pins.txt", "triton==3.1.0\nbitsandbytes==0.44.0"), code=1)
    project.run("-U", "--ignore-rule", "bitsandbytes-needs-setuptools")
    assert "setuptools" not in project.pins()
