"""Reading from a wheel what its metadata leaves out. Nothing here fetches or decides."""
