"""A run's arguments and settings, checked."""
