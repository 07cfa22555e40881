"""Discovering and refreshing, and what each gives to the feed."""
