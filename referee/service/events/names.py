"""Entrants' names. Strangers choose them, and everybody reads them."""

import unicodedata

from referee.bots import BOT_NAMES
from referee.service.failures import Invalid
from referee.text import printable

NAME_LENGTH = 40
# Letters that show nothing: the Hangul fillers and the blank Braille pattern.
_BLANKS = "\u115f\u1160\u3164\uffa0\u2800"
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)


def checked_name(given: str) -> str:
    """The name as the ledger will have it."""
    name = unicodedata.normalize("NFC", given[: 8 * NAME_LENGTH]).strip()
    if len(name) > NAME_LENGTH or len(given) > 8 * NAME_LENGTH:
        raise Invalid(f"A name has at most {NAME_LENGTH} characters.")
    if printable(name) != name:
        raise Invalid("A name must be one line without control characters.")
    if not folded(name):
        raise Invalid("A name needs at least one character that can be seen.")
    if folded(name) in BOT_NAMES:
        raise Invalid(f"`{name}` is the name of a built-in bot. Choose another.")
    return name


def folded(name: str) -> str:
    """What two names must differ in: not just case, width, spacing or characters that cannot be seen."""
    plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", printable(name[: 8 * NAME_LENGTH])).casefold())
    return " ".join("".join(filter(_shows, plain)).split())


def _shows(char: str) -> bool:
    return unicodedata.category(char) != "Cf" and char not in _BLANKS and ord(char) not in _VARIATION_SELECTORS
