"""Facts about URLs and documents. Nothing here knows the topic."""
