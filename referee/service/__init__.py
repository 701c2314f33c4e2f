"""The gRPC service: matches, their storage, and the edge that clients talk to."""
