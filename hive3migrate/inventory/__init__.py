"""The metastore joined with its files, and the file that stores both."""
