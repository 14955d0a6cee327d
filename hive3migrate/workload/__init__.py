"""Reads the jobs around the tables: HiveQL, settings and audit logs."""
