"""Each command as a typed function. The package exports these, and the command line calls them."""
