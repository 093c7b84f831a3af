"""The data that lockgen ships: rules, targets and hardware tables."""
