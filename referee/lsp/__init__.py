"""The language server. Only `server` and `wire` know the protocol; the rest speaks of files, places and symbols."""
