"""A game in a player's language.

The referee itself speaks as its rule files do, so events, logs and receipts are the same for everybody. Whatever shows
a match to a person translates it there, with gettext catalogues.
"""

from referee.translation.messages import UNTRANSLATED, Translation

__all__ = ["UNTRANSLATED", "Translation"]
