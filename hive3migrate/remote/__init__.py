"""Connections to HiveServer2 and WebHDFS."""
