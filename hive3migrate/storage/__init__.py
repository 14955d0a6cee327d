"""One reader for each kind of file source, all giving the same stream of Arrow batches."""
