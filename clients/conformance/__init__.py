"""Drives any bot command through whole matches and through the faults that it must survive."""

import os

# gRPC would otherwise report each connection that a bot drops, in the middle of the results.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
