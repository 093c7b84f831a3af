"""The wording of findings, gaps and evidence."""
