"""Fitted encoders for each type of column. Their state is plain data, so a model file can hold it."""
