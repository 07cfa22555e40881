"""What users take away: items, exports, explanations and reports."""
