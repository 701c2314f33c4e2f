"""Small turns of phrase that the tools share."""

import re


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str) -> str:
    """A text in the rule language that means just these characters."""
    return '"' + re.sub(r'[\\"{}｛｝]', r"\\\g<0>", text) + '"'
