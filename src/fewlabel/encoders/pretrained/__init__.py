"""Pretrained encoders of text and images. Their libraries load only when the cache lacks an embedding."""
