"""The one place where the bytes of a user's file become text.

Only the forms of Unicode are told apart. The standard library's `detect_encoding` does that from the first four bytes,
but for one kind of file that language 1 accepts. Most Big5 is also valid GBK, with other characters, so a guess among
legacy encodings would rename cards in silence: such a file is refused unless its encoding is given.
"""

import codecs
from json import detect_encoding

# Windows writes these supersets under the plain names.
_SUPERSETS = {"big5": "cp950", "gbk": "gb18030", "gb2312": "gb18030", "iso8859-1": "cp1252"}
_MARKED = "utf-8-sig", "utf-16", "utf-32"


def text_of(data: bytes, encoding: str | None = None) -> str:
    """Raises UnicodeError for bytes that do not fit the encoding, and LookupError for one that does not exist."""
    name = codecs.lookup(encoding).name if encoding else detect_encoding(data)
    # Language 1 takes UTF-16 with no mark even if it begins in Chinese, where four bytes tell nothing. The detectors
    # chardet and charset-normalizer misread some such files.
    if not encoding and name not in _MARKED and data.count(0) > len(data) // 10:
        name = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    return data.decode(_SUPERSETS.get(name, name))


def utf8_of(data: bytes) -> bytes:
    """For a file that begins in ASCII, such as JSON, whose reader finds for itself where UTF-8 is broken."""
    name = detect_encoding(data)
    return data.removeprefix(codecs.BOM_UTF8) if name.startswith("utf-8") else text_of(data, name).encode()
