"""What a fit can tell its user beyond the labels."""
