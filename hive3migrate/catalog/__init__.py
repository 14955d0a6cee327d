"""One reader for each kind of metastore source, all giving the same Arrow tables."""
