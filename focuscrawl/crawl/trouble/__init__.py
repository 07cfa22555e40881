"""Tell trouble that will pass from news about a page."""
