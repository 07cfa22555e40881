"""Fit the shipped models on the stored webs."""
