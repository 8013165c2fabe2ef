"""Each format of a source, opened as a `Table`."""
