"""Requirements, releases and errors: values only, with no I/O."""
