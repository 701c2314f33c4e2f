"""Each pass takes a module in the intermediate form, and leaves it well formed. `pipeline.py` runs them in order."""
