"""Real Hive, HDFS and MariaDB on loopback, from Maven Central artifacts. `python -m tests.lab` lists the commands.

Nothing here has a password worth the name, and Hive's metastore listens on every interface: run the lab only on a
machine that others cannot reach.
"""
