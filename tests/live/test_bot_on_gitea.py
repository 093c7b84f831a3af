from lockgen.bot.forges.connect import connect
from support.bot import BRANCH, Repository, play_the_whole_life


def test_the_whole_life_of_a_pull_request(gitea, index, project):
    origin, repo = gitea.new_repository("training"), f"{gitea.user}/training"
    flags = ["--forge", "gitea", "--api-url", gitea.api_url, "--repo", repo]
    repository = Repository(project, index, origin, flags, gitea.token, gitea.git_environment)
    gitea.wait_for_first_push(repo)
    forge = connect("gitea", gitea.api_url, repo, origin, gitea.token)

    def close(pull):
        gitea.api("PATCH", f"/repos/{repo}/pulls/{pull.number}", {"state": "closed"})

    play_the_whole_life(repository, lambda: forge.pull_requests(BRANCH), close)
