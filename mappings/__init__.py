"""The rules and targets, as data."""
