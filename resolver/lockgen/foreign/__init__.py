"""Pins that another tool chose: judging them, mending them, and verifying them."""
