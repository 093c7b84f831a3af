"""The checks of a set of pins. Each gives findings, and gaps where it could not tell."""
