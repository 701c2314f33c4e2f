"""The suite is `referee conformance`. This package keeps `python -m clients.conformance` working."""
