"""Reading, writing and encoding users' data."""
