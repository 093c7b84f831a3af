"""`lockgen why`."""

import json


def test_why(index, project):
    index.add("app 1.0", "middle")
    index.add("middle 1.0", "lib<2")
    index.add("lib 1.0")
    index.add("lib 2.0")
    project.lock("app")
    answer = json.loads(project.run("why", "LIB", "lockfiles/linux", "--json").stdout)
    assert answer["needed_by"] == ["middle <- app <- -r requirements.in"]
    assert "  middle 1.0 needs lib<2" in answer["held_by"]
    index.add("middle 2.0", "lib")
    assert "also moves middle to 2.0" in project.run("why", "lib", "lockfiles/linux").stdout
    project.run("why", "absent", "lockfiles/linux", code=2)
