"""A referee for card games."""
