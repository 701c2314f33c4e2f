"""Tools for those who write rule files: scenarios, random games, the secrecy test, and card lists."""
