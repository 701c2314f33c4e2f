"""The players' side of a server: built-in bots and bot commands at its tables, by way of `referee_client`."""
