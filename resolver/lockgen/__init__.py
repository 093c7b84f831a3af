"""Lock dependencies for a GPU training machine. The command line is the only public API."""
