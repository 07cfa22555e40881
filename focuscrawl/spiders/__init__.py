"""The `topic` and `refresh` spiders."""
