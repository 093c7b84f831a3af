"""conda's pins bind the packages that the lock holds."""

import pytest


@pytest.fixture(autouse=True)
def releases(index):
    for version in ("1.2", "1.2.5", "1.20", "1.24.0", "1.24.4", "2.0rc1", "2.0"):
        index.add(f"my-lib {version}")
    index.add("app 1.0", "my-lib")


def lock(project, *pins, pip="app", **options):
    lines = "".join(f"  - {pin}\n" for pin in pins)
    project.write("environment.yml", f"dependencies:\n{lines}  - pip:\n    - {pip}\n")
    return project.run("-t", "linux", "--python", "3.11", "environment.yml", **options)


@pytest.mark.parametrize(
    ("pin", "version"),
    [
        ("my-lib=1.2", "1.2.5"),
        ("my-lib==1.2", "1.2"),
        ("My_Lib 1.24.*", "1.24.4"),
        ("my-lib=1.24.0=py311h08b1b3b_0", "1.24.0"),
        ("conda-forge::my-lib >=1.2,<1.24", "1.20"),
        ("my-lib[version='<1.24']", "1.20"),
        ("my-lib=2.0rc1", "2.0rc1"),
        ("my-lib 1.2|1.20", "1.20"),
        ("my-lib (1.2.*|1.24.*),!=1.24.4", "1.24.0"),
        ("my-lib=*=*cuda*", "2.0"),
        ("sel(linux): my-lib=1.20", "1.20"),
        ("sel(win): my-lib=1.20", "2.0"),
        ("https://example.invalid/linux-64/my-lib-1.20-py_0.conda", "1.20"),
    ],
)
def test_each_way_to_pin(project, pin, version):
    lock(project, pin)
    assert project.pins() == {"app": "1.0", "my-lib": version}
    project.run("--check")


def test_the_gap_between_alternatives_is_not_allowed(project):
    lock(project, "my-lib 1.2|2.0", pip="my-lib<1.99")
    assert project.pins() == {"my-lib": "1.2"}


def test_an_export_with_other_names_and_namesakes(index, project):
    for release in ("torch 2.1.2", "torch 2.2", "graphviz 0.20", "graphviz 0.21", "tzdata 2024.1"):
        index.add(release)
    index.add("opencv-python 4.8.0.76")
    index.add("opencv-python 4.9.0.80")
    index.add("trainer 1.0", "torch", "graphviz", "tzdata", "opencv-python")
    exported = (
        "_libgcc_mutex=0.1=main graphviz=2.50.0=h3cd0ef9_0 jpeg=9e=h5eee18b_1 my-lib=1.2=py311_0 "
        "opencv=4.8.0=py311_0 openssl=1.1.1w=h7f8727e_0 python=3.11.5=h955ad1f_0 "
        "python-graphviz=0.20=py_0 pytorch=2.1.2=py3.11_cpu_0 tzdata=2023c=h04d1e81_0 "
        "x264=1!157.20191217=h7b6447c_0"
    )
    lock(project, *exported.split(), pip="trainer")
    assert project.pins() == {
        "trainer": "1.0",
        "torch": "2.1.2",
        "graphviz": "0.20",
        "tzdata": "2024.1",
        "opencv-python": "4.8.0.76",
    }


@pytest.mark.parametrize(
    ("pin", "code"),
    [("my-lib=7", 1), ("my-lib=1.2w", 1), ("my-lib=>1", 2), ("python=3.9|3.10", 2)],
)
def test_a_pin_that_cannot_be_kept_is_named(project, pin, code):
    assert "environment.yml:2" in lock(project, pin, code=code).stderr


def test_a_pip_line_wins_only_over_a_pin_that_it_contradicts(project):
    lock(project, "my-lib=1.2", pip="my-lib==1.20")
    assert project.pins() == {"my-lib": "1.20"}
    lock(project, "my-lib=1.24", pip="my-lib<1.24.4")
    assert project.pins() == {"my-lib": "1.24.0"}


def test_its_pins_bind_another_input(project):
    project.write("environment.yml", "dependencies: [my-lib=1.20]")
    project.lock("app", "requirements.in", "environment.yml")
    assert project.pins()["my-lib"] == "1.20"
