"""Known-bad combinations of packages."""
