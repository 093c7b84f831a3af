"""Values and file primitives that every other layer shares."""
