"""Public data sets from their publishers, and the usual preprocessing of images."""
