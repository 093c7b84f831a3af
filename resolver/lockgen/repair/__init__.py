"""Finding, by experiment, the smallest change that makes a failing lock pass."""
