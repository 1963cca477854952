"""Reading the files that users have, and writing them back labelled."""
