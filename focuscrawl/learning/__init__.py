"""Training, labels, model files, and restoring a learner from a stored crawl."""
