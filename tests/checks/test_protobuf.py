"""Generated protobuf code, and the runtimes that load it."""

import os

import pytest
from packaging.version import Version

from lockgen.model.generated_code import runtime_need

HEAD = "from google.protobuf import descriptor as _descriptor\n"
OLD = HEAD + "_ROW = _descriptor.Descriptor(\n  name='Row',\n)\n"
BUILT = HEAD + "from google.protobuf.internal import builder as _builder\n"
RUNTIMES = "3.19.6", "3.20.3", "4.21.1", "5.26.1", "5.29.6", "6.31.1", "6.33.6"
IMPORTS = "from .proto import (\n    row_pb2,\n)"


def validating(*version):
    numbers = "".join(f"    {number},\n" for number in version)
    call = "_runtime_version.ValidateProtobufRuntimeVersion(\n    _runtime_version.Domain.PUBLIC,\n"
    return f"{BUILT}{call}{numbers}    '',\n    'row.proto'\n)\n"


@pytest.fixture
def publish(index):
    for version in RUNTIMES:
        index.add(f"protobuf {version}")

    def add(release, files, code=IMPORTS, needs="protobuf", **options):
        written = {f"app/part_{number}.py": "pass" for number in range(3)}
        index.add(release, needs, code=code, files=written | files, **options)

    return add


@pytest.mark.parametrize(
    ("source", "first", "last"),
    [
        (OLD, "3.19.6", "3.20.3"),
        (OLD.replace("\n", "\r\n"), "3.19.6", "3.20.3"),
        (BUILT, "3.20.3", "6.33.6"),
        (validating(5, 26, 1), "5.29.6", "6.33.6"),
        (validating(6, 31, 1), "6.31.1", "6.33.6"),
    ],
)
def test_the_runtimes_that_one_file_admits(source, first, last):
    admitted = [each for each in RUNTIMES if runtime_need(source).admits(Version(each))]
    assert (admitted[0], admitted[-1]) == (first, last)


@pytest.mark.parametrize(
    "source",
    [
        HEAD + "DESCRIPTOR = _descriptor.FileDescriptor(\n  name='empty.proto',\n)\n",
        HEAD + "DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'')\n",
        OLD.replace("google.", "app.vendor.google."),
        "if major < 4:\n" + "".join(f"  {line}\n" for line in OLD.splitlines()),
    ],
    ids=["no messages", "between the styles", "its own runtime", "chosen at run time"],
)
def test_a_file_that_shows_no_limit(source):
    assert runtime_need(source) is None


@pytest.mark.parametrize("day", ["2021-01-01", None])
def test_old_code_holds_protobuf(publish, project, day):
    publish("app 0.9", {"app/proto/row_pb2.py": OLD}, day=day)
    publish("app 1", {"app/proto/row_pb2.py": OLD}, day=day)
    assert "such as app/proto/row_pb2.py" in project.lock("app").text
    assert project.pins() == {"app": "1", "protobuf": "3.20.3"}
    project.run("check", project.write("pins.txt", "app==1\nprotobuf==4.21.1"), code=1)
    project.lock("app", "--upgrade", "--ignore-rule", "wheel-protobuf-app")
    assert project.pins()["protobuf"] == "6.33.6"


def test_protobuf_may_come_through_a_dependency(index, publish, project):
    index.add("base 1", "protobuf")
    publish("app 1", {"app/proto/row_pb2.py": OLD}, needs="base")
    project.lock("app")
    assert project.pins()["protobuf"] == "3.20.3"


def test_code_that_is_newer_than_the_runtime(index, publish, project):
    publish("app 1", {"app/proto/row_pb2.py": BUILT})
    for version in (2, 3):
        publish(f"app {version}", {"app/proto/row_pb2.py": validating(6, 31, 1)})
    project.lock("app\nprotobuf<6")
    assert project.pins() == {"app": "1", "protobuf": "5.29.6"}
    assert "wheel-protobuf-app" in project.lock("app==3\nprotobuf<6", code=1).text
    index.add("tool 1", "app==3")
    assert "advisory wheel-protobuf-app" in project.lock("tool\nprotobuf<6").text


def test_the_generation_for_the_locked_major_decides(publish, project):
    generations = {"": "pass", "v3/": OLD, "v5/": BUILT, "v6/": validating(6, 32, 1)}
    publish("app 1", {f"app/proto/{key}row_pb2.py": text for key, text in generations.items()})
    project.lock("app")
    assert project.pins()["protobuf"] == "6.33.6"
    project.lock("app\nprotobuf<6.32")
    assert project.pins()["protobuf"] == "5.29.6"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"app/proto/row_pb2.py": OLD}, ""),
        ({"app/proto/row_pb2.py": OLD}, "def convert():\n    from .proto import row_pb2"),
        ({"app/proto/row_pb2.py": OLD}, "from .proto import row_pb2_new"),
        ({"app/proto/row_pb2.py": OLD, "app/tests/rows.py": IMPORTS}, ""),
        ({"app/tests/row_pb2.py": OLD}, IMPORTS),
        ({"app/old/row_pb2.py": OLD, "app/new/row_pb2.py": BUILT}, IMPORTS),
        ({"app/row_pb2.py": OLD, "app/vendor/google/protobuf/descriptor.py": "pass"}, IMPORTS),
    ],
)
def test_old_code_that_need_not_load_holds_nothing(publish, project, files, code):
    publish("app 1", files, code)
    assert "generated" not in project.lock("app").text
    assert project.pins()["protobuf"] == "6.33.6"


def test_a_wheel_of_generated_code_needs_no_import(index, publish, project):
    index.add("schemas 1", "protobuf", files={"schemas/row_pb2.py": OLD})
    project.lock("schemas")
    assert project.pins()["protobuf"] == "3.20.3"


def test_little_is_read_and_only_once(index, publish, project):
    files = {"app/proto/row_pb2.py": BUILT, "app/weights.bin": os.urandom(5 * 2**20)}
    publish("app 1", files, day="2026-06-01")
    project.lock("app")
    assert index.bytes_sent < 2**20
    assert "generated" not in project.lock("app", "--upgrade", "--offline").text


def test_what_cannot_be_read_is_a_gap(index, publish, project):
    many = {f"app/module_{number}.py": "pass" for number in range(500)}
    publish("app 1", {"app/proto/row_pb2.py": OLD, **many}, "")
    assert "generated code of app could not be checked" in project.lock("app").text
