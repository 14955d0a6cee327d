"""Turns a plan into SQL, shell, CSV and HTML. Decides nothing."""
