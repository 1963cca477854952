"""What a fit leaves behind for new rows, and its file. Predicting with it needs only NumPy and SciPy."""
