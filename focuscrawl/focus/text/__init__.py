"""Turn text into terms, vectors and meanings."""
