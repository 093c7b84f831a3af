"""The files of a lock directory."""
