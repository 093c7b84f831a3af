"""A lock in other tools' formats, one module a format."""
