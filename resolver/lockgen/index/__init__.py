"""Access to package indexes."""
