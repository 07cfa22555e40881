"""Records, errors and small tools that every layer uses."""
