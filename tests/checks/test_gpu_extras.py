"""JAX and TensorFlow get their CUDA libraries where the target has a GPU."""

import pytest

from support.distributions import torch_files

GPU = "--gpu", "A100"


@pytest.fixture(autouse=True)
def frameworks(index):
    index.add("jax 0.4.20")
    for version in ("0.8", "0.9"):
        plugins = [
            f'jax-cuda{major}-plugin[with-cuda]=={version}; extra == "cuda{major}"'
            for major in (12, 13)
        ]
        index.add(f"jax {version}", *plugins, extras=["cuda12", "cuda13"])
        for major in (12, 13):
            needs = f'nvidia-cuda-nvcc-cu{major}; extra == "with-cuda"'
            index.add(f"jax-cuda{major}-plugin {version}", needs, extras=["with-cuda"])
    index.add("nvidia-cuda-nvcc-cu12 1")
    index.add("nvidia-cuda-nvcc-cu13 1")
    index.add("flax 1", "jax")
    index.add("tensorflow 2.12", "jax")
    index.add("tensorflow 2.20", 'nvidia-cuda-nvcc-cu12; extra == "and-cuda"', extras=["and-cuda"])
    index.add("torch 2.11.0", files=torch_files("13.0", [80]))


def test_a_dependency_on_jax_gets_the_plugin_and_its_libraries(project):
    summary = project.lock("flax", *GPU).stdout
    assert "rule wheel-libraries-jax: added jax[cuda12] 0.9." in summary
    assert {"jax-cuda12-plugin", "nvidia-cuda-nvcc-cu12"} < project.pins().keys()
    before = project.files()
    project.run("--check")
    project.run()
    assert project.files() == before


def test_the_plugin_follows_a_jax_that_is_held_back(project):
    project.lock("jax<0.9", *GPU)
    assert project.pins()["jax-cuda12-plugin"] == "0.8"


def test_a_lock_from_before_goes_stale_and_keeps_its_pins(project):
    project.lock("flax\njax==0.8")
    project.lock("flax", "requirements.in", *GPU, "--check", code=1)
    project.run(*GPU)
    assert project.pins()["jax-cuda12-plugin"] == "0.8"


def test_tensorflow_gets_its_extra_and_has_to_train_on_the_gpu(project):
    project.lock("tensorflow", *GPU)
    assert "nvidia-cuda-nvcc-cu12" in project.pins()
    assert "'tensorflow': {'needs_gpu': True}" in project.read("lockfiles/linux/smoke_train.py")


@pytest.mark.parametrize(
    ("requirements", "options", "said"),
    [
        ("flax", (), "Framework: jax 0.9\n"),
        ("flax", (*GPU, "--ignore-rule", "wheel-libraries-jax"), "Framework: jax 0.9\n"),
        ("jax\ntorch", GPU, "jax 0.9 will run on the CPU; for the GPU, ask for jax[cuda13]"),
        ("jax\ntensorflow[and-cuda]", GPU, "for the GPU, ask for jax[cuda12]"),
        ("jax==0.4.20", GPU, "advisory wheel-libraries-jax: jax 0.4.20 will run on the CPU"),
        ("jax", (*GPU, "--driver", "470"), "its extra needs a newer driver"),
        ("tensorflow==2.12", GPU, "unless the machine has its CUDA libraries; from 2.15 on"),
    ],
)
def test_where_nothing_is_added(project, requirements, options, said):
    assert said in project.lock(requirements, *options).stdout
    assert not [name for name in project.pins() if "plugin" in name]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import tensorflow", {"tensorflow": "2.15", "http": "1", "nvidia-cuda-nvcc-cu12": "1"}),
        ("from tensorflow import old", {"tensorflow": "2.9", "http": "2"}),
    ],
)
def test_the_days_release_moves_on_unless_the_code_needs_it(index, project, code, expected):
    index.add("http 1", day="2020-01-01")
    index.add("http 2", day="2022-01-01")
    index.add("tensorflow 2.9", "http", day="2022-05-01", code="old = 1")
    needs = "http<2", 'nvidia-cuda-nvcc-cu12; extra == "and-cuda"'
    index.add("tensorflow 2.15", *needs, extras=["and-cuda"], day="2023-11-01")
    project.write("train.py", code)
    project.lock("tensorflow!=2.12", *GPU, "--prefer-date", "2022-06-01")
    assert project.pins() == expected


def test_an_extra_that_cannot_be_installed_leaves_an_advisory(index, project):
    index.add("jax 1.0", 'jax-cuda12-plugin==1.0; extra == "cuda12"', extras=["cuda12"])
    assert "advisory wheel-libraries-jax" in project.lock("jax==1.0", *GPU).stdout


def test_an_image_gives_tensorflow_its_cuda_but_jax_needs_the_plugin(project):
    text = 'image = "team/cuda:1"\ngpu = "A100"\ncuda = "13.0"\n[fixed]\ntorch = "2.11.0+cu130"\n'
    target = project.write("cuda.toml", text)
    project.lock("tensorflow", target=target)
    assert project.pins("cuda") == {"tensorflow": "2.20"}
    project.lock("flax", target=target)
    assert "jax-cuda13-plugin" in project.pins("cuda")


def test_check_names_the_extra_for_another_tools_pins(project):
    report = project.run("check", *GPU, project.write("pins.txt", "jax==0.9")).stdout
    assert "fix: add jax[cuda12]" in report
