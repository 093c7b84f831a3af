"""No secret reaches a message, the cache or the lock."""

import re

import pytest

from lockgen.model.secrets import with_tokens_hidden, without_credentials

SECRET = "s3cret"


def assert_kept_secret(project, *results):
    stored = [
        path.read_bytes() for path in (project.folder.parent / "cache").rglob("*") if path.is_file()
    ]
    stored += [path.read_bytes() for path in project.folder.glob("lockfiles/*/*")]
    for text in (*stored, *(result.text.encode() for result in results)):
        assert SECRET.encode() not in text


@pytest.mark.parametrize("whole", [False, True])
def test_a_token_in_an_indexs_path(index, other_index, project, whole):
    other_index.prefix = f"/t/{SECRET}"
    other_index.add("app 1.0")
    other_index.projects["app"][0]["url"] = (
        f"{other_index.root}/t/{SECRET}/files/app-1.0-py3-none-any.whl"
    )
    url = f"{other_index.root}/t/${{TOK}}/simple"
    variables = {"TOK": url.replace("${TOK}", SECRET) if whole else SECRET}
    results = [
        project.lock(
            f"--extra-index-url {'${TOK}' if whole else url}\napp", "--verify", **variables
        )
    ]
    results.append(project.run("--offline", "--check", **variables))
    other_index.interfere = lambda request: request.reply(401)
    results.append(project.run("-U", code=3, **variables))
    assert "requirements.in:1: " in results[-1].stderr
    assert "${TOK}" in results[-1].stderr
    assert_kept_secret(project, *results)


@pytest.mark.parametrize("password", [f"{SECRET}/x", f"x/{SECRET}", f"12/{SECRET}"])
def test_a_password_with_a_slash(index, project, password):
    index.add("app 1.0")
    index.login = f"me:{password}"
    written = project.lock("app", "-i", index.url.replace("//", f"//me:{password}@"), code=2)
    assert "%2F" in written.stderr
    filled = project.lock(f"-i {index.url.replace('//', '//me:${WORD}@')}\napp", WORD=password)
    assert_kept_secret(project, written, filled)


def test_a_token_in_a_query(other_index, project):
    other_index.add("app 1.0")
    other_index.html = True
    url = f"{other_index.url}/app/?token={SECRET}"
    results = [project.lock("app", "-f", url), project.run("verify", "lockfiles/linux", "-f", url)]
    assert f"/simple/app/?token={SECRET}" in other_index.requests
    other_index.interfere = lambda request: request.reply(403)
    results.append(project.lock("app", "-f", url, code=3))
    assert_kept_secret(project, *results)


@pytest.mark.parametrize("flag", ["--declare", "-c", "--override"])
def test_a_url_in_a_flag(index, other_index, project, flag):
    index.add("app 1.0", "lib")
    other_index.add("lib 1.0")
    other_index.login = f"me:{SECRET}"
    url = other_index.root.replace("//", f"//me:{SECRET}@") + "/files/lib-1.0-py3-none-any.whl"
    line = f"{'app: ' if flag == '--declare' else ''}lib @ {url}"
    assert_kept_secret(project, project.lock("app", flag, line, "--verify"))


@pytest.mark.parametrize(
    "url",
    [
        "git+https://host.example:8080/team/repo@main",
        "git+http://localhost:8080/repo@v1.0/fix",
        "git+ssh://git@host.example/repo@release/1.0",
        "https://${USER}:${WORD}@host.example/simple?token=${TOK}&page=2",
    ],
)
def test_what_is_no_secret_stays(url):
    assert without_credentials(url) == url


@pytest.mark.parametrize("way", ["flag", "file", "variable", "default index", "direct"])
def test_a_token_that_is_written_into_a_path(index, other_index, project, way):
    token = f"Zk3vQ9xT7b{SECRET}Lm2RwY"
    other_index.prefix = f"/{token}/corp"
    other_index.add("app 1.0")
    base = other_index.root + other_index.prefix
    url, line = f"{base}/simple", "app"
    flags = ["--extra-index-url", url] if way == "flag" else []
    if way in ("file", "direct"):
        line = f"-i {url}\napp" if way == "file" else f"{base}/files/app-1.0-py3-none-any.whl"
    elif way != "flag":
        project.environment["UV_INDEX" if way == "variable" else "PIP_INDEX_URL"] = url
    results = [project.lock(line, *flags, "--verify"), project.run("--check", *flags)]
    for name in set(re.findall(r"LOCKGEN_\w+", results[0].stdout)):
        project.environment[name] = token
    results.append(project.run("verify", "lockfiles/linux"))
    results.append(project.run("export", "--format", "pylock", "lockfiles/linux", code=2))
    other_index.interfere = lambda request: request.reply(401)
    results.append(project.run("bot", "--dry-run", code=None))
    assert_kept_secret(project, *results)


@pytest.mark.parametrize(
    ("path", "is_secret"),
    [
        ("/1a2B3c-XyZ9qRs4TuVw/team/", True),
        ("/basic/qWeRtYuIoPaSdFgH/team/repo/python/simple", True),
        ("/0123456789abcdef0123456789abcdef/simple", True),
        ("/F/feed/auth/1b4e28ba-2fa1-11d2-883f-0016d3cca427/python/", True),
        ("/t/lowercase/simple", True),
        ("/aiinfra/PublicPackages/_packaging/onnxruntime-cuda-12/pypi/simple/", False),
        ("/org/1b4e28ba-2fa1-11d2-883f-0016d3cca427/_packaging/feed/pypi/simple", False),
        ("/artifactory/api/pypi/MachineLearningPlatform/simple", False),
        ("/whl/nightly/cu121_pypi_cudnn/torch2.1.0/index.html", False),
        ("/archive/0123456789abcdef0123456789abcdef01234567/source.zip", False),
    ],
)
def test_a_token_is_told_from_a_name(path, is_secret):
    assert ("${" in with_tokens_hidden(f"https://host.example{path}")) == is_secret
