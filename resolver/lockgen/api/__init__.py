"""Whether what some code uses exists in a set of releases, found without running any of it."""
