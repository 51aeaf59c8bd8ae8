"""A generated account, and a tour of the real pipeline on it."""
