"""What questions return, and how that prints as text and HTML."""
