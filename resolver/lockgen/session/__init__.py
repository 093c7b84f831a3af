"""One target's inputs, rules and indexes, ready to be solved many times."""
