AS_OF = ("--as-of", "2026-12-20")


def test_the_headline_command_with_no_python_37_on_the_machine(real, tmp_path):
    nowhere = str(tmp_path / "nowhere")
    hidden = {"PYENV_ROOT": nowhere, "UV_PYTHON_INSTALL_DIR": nowhere, "PATH": "/usr/bin:/bin"}
    fresh_cache = ("--cache-dir", tmp_path / "cache")
    result = real.run("--target", "vertex-t4", "--verify", *AS_OF, *fresh_cache, **hidden)
    assert "Fetching Python 3.7" in result.stderr
    evidence = real.record("vertex-t4")["evidence"]
    assert (evidence["level"], evidence["stand_ins"]) == ("trained-cpu", {"torch": "1.11.0"})
    assert evidence["python"].startswith("3.7.")


def test_without_rules_it_fails_with_the_trainers_own_error(real):
    error = real.run("--target", "vertex-t4", "--verify", "--no-rules", *AS_OF, code=1).stderr
    assert "requires `accelerate>=0.20.1`" in error
    assert "rule transformers-trainer-needs-accelerate matches" in error
