"""What a folder asks for: its settings, its several locks, and the resolve that makes them."""
