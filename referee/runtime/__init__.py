"""Zones, cards, chance, decisions and views: what compiled rules run on. It knows nothing of syntax."""
