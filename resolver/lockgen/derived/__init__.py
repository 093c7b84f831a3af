"""Rules that are derived from the wheels of a set of pins, so that the solver knows no package."""
