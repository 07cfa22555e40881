"""Download handlers and renderers, and what is known of one request."""
