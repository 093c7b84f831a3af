"""Running a lock for real."""
