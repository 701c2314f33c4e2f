"""The calls that clients make: their handlers, the checks in front of those, and an adapter for each transport."""
