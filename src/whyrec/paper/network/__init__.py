"""The recommender of user and item vectors, and its training."""
