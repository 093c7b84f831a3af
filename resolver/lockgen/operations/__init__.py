"""One module for each command. Each takes a project root and options, and returns a result."""
