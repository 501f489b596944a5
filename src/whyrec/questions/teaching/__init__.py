"""`taught_by`: the other users from whom a model learnt a recommendation."""
