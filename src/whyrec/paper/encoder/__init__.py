"""Text to word vectors, and item vectors made of them."""
