"""Text to tree, with positions."""
