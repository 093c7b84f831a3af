"""Pull requests on GitHub, Gitea and GitLab."""
