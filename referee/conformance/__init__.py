"""Drives any bot command through whole matches and through the faults that it must survive."""
