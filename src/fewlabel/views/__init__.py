"""`Dataset`, and everything about it that needs no labels."""
