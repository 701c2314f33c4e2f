"""Languages, by their tags: which one a person reads, and which of those on offer serves it."""

import ctypes
import locale
import os
import sys
from collections.abc import Iterable

from babel.core import get_global, parse_locale

# In gettext's order. Babel's `default_locale` would let in LC_CTYPE, which Python itself sets to C.UTF-8.
_VARIABLES = "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"


def system_languages() -> list[str]:
    """The languages that this user reads, the best first."""
    if given := next(filter(None, map(os.environ.get, _VARIABLES)), None):
        return given.split(":")
    if sys.platform == "win32":
        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")]
    return []


def tag_of(text: str) -> str | None:
    """A language as it is written in a catalogue's name, `zh-Hant` for `zh_hant`. None if there is no such language."""
    if (found := _parsed(text)) is None:
        return None
    language, territory, script = found
    return "-".join(filter(None, (language, script, territory)))


def best_of(wanted: Iterable[str], offered: Iterable[str]) -> list[str]:
    """Those on offer that serve the first language which any of them serves. The closest comes last.

    They have its language and its script, so `zh-Hant` serves `zh_HK`, and `zh-Hans` serves `zh`.
    """
    tags = {tag: full for tag in sorted(offered) if (full := _in_full(tag))}
    for full in filter(None, map(_in_full, wanted)):
        if serving := [tag for tag in tags if tags[tag][:2] == full[:2]]:
            return sorted(serving, key=lambda tag: (tags[tag][2] == full[2] != "", not tags[tag][2]))
    return []


def _parsed(text: str) -> tuple[str, str | None, str | None] | None:
    try:
        found = parse_locale(text.strip().replace("-", "_"))
    except ValueError:
        return None
    return (found[0], found[1], found[2]) if found[0] in get_global("likely_subtags") else None


def _in_full(text: str) -> tuple[str, str, str] | None:
    """The language, its script whether or not that is given, and any territory."""
    if (found := _parsed(text)) is None:
        return None
    (language, territory, script), likely = found, get_global("likely_subtags")
    usual = likely.get(f"{language}_{territory}", likely[language])
    return language, script or parse_locale(usual)[2] or "", territory or ""
