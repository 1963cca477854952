"""Where the pieces of a long job run, and how it continues after a kill."""
