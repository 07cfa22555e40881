"""Turn replies into results, and results into changes to the store."""
