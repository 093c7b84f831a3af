"""Finding out, by running them, which past releases today's dependencies break."""
