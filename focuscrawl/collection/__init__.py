"""Select stored pages and build their items."""
