"""Corpora with planted causes, written in Amazon's and Yelp's forms."""
