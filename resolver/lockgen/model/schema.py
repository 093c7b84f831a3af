"""The base of every table in a stored file."""

import msgspec


class Strict(msgspec.Struct, forbid_unknown_fields=True, frozen=True, omit_defaults=True):
    """A table in a stored file. A misspelt key is an error, never a silent default."""
