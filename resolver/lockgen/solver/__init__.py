"""The search for pins. Nothing here reads, writes or prints."""
