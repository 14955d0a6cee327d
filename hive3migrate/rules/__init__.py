"""Loads the mappings, computes facts and finds the rows that match."""
