"""A real git repository inside a project's folder."""

from support.bot import GIT


def commit_upstream(project, files):
    """Commits the files, and gives the repository's URL and the commit."""
    project.call("git", "init", "-q", "-b", "main", "upstream")
    for name, text in files.items():
        project.write(f"upstream/{name}", text)
    project.call(*GIT, "-C", "upstream", "add", "-A")
    project.call(*GIT, "-C", "upstream", "commit", "-qm", "Work")
    head = project.call("git", "-C", "upstream", "rev-parse", "HEAD").stdout.strip()
    return f"git+{(project.folder / 'upstream').as_uri()}", head
