"""What the user asks for: requirement files, projects, code and settings."""
