"""From users' rows to features. An encoder's state is plain data, so a model file can hold it."""
