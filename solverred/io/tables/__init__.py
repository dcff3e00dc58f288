"""Table files: a reader per format, and one writer."""
