"""Tree to checked program to runnable code: link, check, lower, simplify, emit."""
