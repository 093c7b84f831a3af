"""A lock with an upgrade waiting, for tests that make the upgrade go wrong."""

RIGHT = {"app": "2.0", "lib": "2.0"}


def lock_then_release(index, project):
    """A lock at 1.0, and 2.0 on the index. Gives the lock's files."""
    for version in ("1.0", "2.0"):
        index.add(f"app {version}", f"lib>={version}")
        index.add(f"lib {version}")
        if version == "1.0":
            project.lock("app")
    project.environment["LOCKGEN_TIMEOUT"] = "2"
    return project.files()
