"""The machine that lockgen runs on: files, the cache, subprocesses, git and HTTP."""
