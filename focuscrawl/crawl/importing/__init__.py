"""Take in pages that others have fetched: read their files, and store them as a crawl would."""
