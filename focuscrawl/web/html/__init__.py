"""Read an HTML page."""
