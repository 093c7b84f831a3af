"""Ordinary work for each package that the smoke train knows, one module for each."""
