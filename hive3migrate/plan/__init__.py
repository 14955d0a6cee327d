"""The plan as plain data: outcomes, findings, steps and their inverses."""
