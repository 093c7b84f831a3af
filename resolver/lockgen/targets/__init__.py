"""The machines that locks are made for."""
