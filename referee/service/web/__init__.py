"""The server for browsers: the app, the calls over Connect, and the checks in front of both."""
