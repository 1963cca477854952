"""What a fit can tell its user beyond the labels: evaluation, suggestions, suspects and reasons."""
