"""What a table of cards may call a game's columns, kinds and values: in each of its languages, and as people type."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from referee.authoring.spreadsheet import key
from referee.data import Data
from referee.translation import Translation

# The columns that every game has, and other headers that mean the same. A game's own attribute comes first.
COLUMNS = {
    "id": ("id", "cardid", "編號", "编号"),
    "name": ("name", "title", "card", "cardname", "名稱", "名称", "卡名"),
    "kind": ("kind", "type", "cardtype", "種類", "种类", "類型", "类型"),
    "copies": ("copies", "count", "quantity", "qty", "張數", "张数", "數量", "数量"),
    "text": ("text", "cardtext", "效果"),
}
# In place of a number of copies, for a card that is in no deck. A 0 there removes the card.
CREATED = "created"
NOTHING = ("", "-", "–", "—", "－", "n/a", "#n/a", "na", "null", "無", "无")
TOTALS = ("total", "totals", "sum", "合計", "合计", "總計", "总计", "總數", "总数")
_TRUTHS = {"true": ("yes", "y", "1", "是", "有", "✓"), "false": ("no", "n", "0", "否", "無", "无")}
# A count may have its unit: cards, points or boxes of health.
_WHOLE = re.compile(r"([-+]?) ?(\d{1,15})(?:[.,]00?)? ?[張张點点格]?")
_CARD = re.compile(r"(?<=.)(?:card|卡片?|牌)$")


class Vocabulary:
    """`columns` gives the name that a header's `key` stands for. A name in the rules comes before any translation."""

    def __init__(self, described: Data, translations: Sequence[Translation]) -> None:
        self._translations = translations
        self._members: dict[tuple[str, ...], dict[str, str]] = {}
        self.kinds = [kind["name"] for kind in described["kinds"]]
        self.attributes = list(dict.fromkeys(name for kind in described["kinds"] for name in kind["attributes"]))
        self._titles = {
            (context, name): look.get("title", "")
            for context, part in (("attribute", "kinds"), ("member", "enums"))
            for one in described[part]
            for name, look in one.get("looks", {}).items()
        } | {("ability", one["name"]): one["title"] for one in described["abilities"]}
        self.headers = {name: self.names("column", name) for name in COLUMNS}
        self.headers |= {name: self.names("attribute", name) for name in self.attributes}
        self.columns = {key(one): name for name, headers in self.headers.items() for one in headers}
        self.columns |= {key(one): name for name, headers in COLUMNS.items() for one in headers}
        self.columns |= {key(one): name for name in self.attributes for one in self.headers[name]}
        self.columns |= {key(name): name for name in self.attributes}
        self.columns.pop("", None)
        called = {kind: [key(one) for one in self.names("kind", kind)] for kind in self.kinds}
        self._kinds = _index(called) | {key(kind): kind for kind in self.kinds}
        self._bare_kinds = _index({kind: [_CARD.sub("", one) for one in keys] for kind, keys in called.items()})
        truths = {name: [name, *more, *(tr.text(name) for tr in translations)] for name, more in _TRUTHS.items()}
        self._truths = {_loose(one): name for name, forms in truths.items() for one in forms}

    def names(self, context: str, name: str) -> list[str]:
        """All that something is called. A card goes by its title."""
        title = self._titles.get((context, name), "")
        listed = title if context == "ability" else name
        translated = (tr.name(context, listed, listed) for tr in self._translations)
        return list(dict.fromkeys(filter(None, (name, title, *translated))))

    def kind(self, cell: str) -> str | None:
        """The word for a card may be added or left out: `人物` is `人物卡`."""
        return self._kinds.get(key(cell)) or self._bare_kinds.get(_CARD.sub("", key(cell)))

    def member(self, cell: str, members: tuple[str, ...], column: str, context: str = "member") -> str | None:
        """The column's name may stand beside the value: `Rank C`, `騎士系列`. No sign is dropped: `A+` is not `A`."""
        if members not in self._members:
            called = {member: [_loose(one) for one in self.names(context, member)] for member in members}
            self._members[members] = _index(called) | _index({member: forms[:1] for member, forms in called.items()})
        headers = [_loose(header) for header in self.headers.get(column, ())]
        # Chinese shortens a word to its last character, as in C級.
        headers += [header[-1] for header in headers if unicodedata.east_asian_width(header[-1]) == "W"]
        exact, typed = unicodedata.normalize("NFKC", cell), _loose(cell)
        forms = [typed, *(typed.removeprefix(one).removesuffix(one) for one in headers), _CARD.sub("", typed)]
        return exact if exact in members else next(filter(None, map(self._members[members].get, forms)), None)

    def truth(self, cell: str) -> str | None:
        return self._truths.get(_loose(cell))

    def is_created(self, cell: str) -> bool:
        return _loose(cell) in map(_loose, self.names("column", CREATED))


def whole(cell: str) -> int | None:
    found = _WHOLE.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    return int(found[1] + found[2]) if found else None


def _loose(text: str) -> str:
    """Case, width and spacing may differ."""
    return re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", text)).casefold() or text


def _index(called: dict[str, list[str]]) -> dict[str, str]:
    """From each form to the name that has it, unless two do."""
    uses = Counter(form for forms in called.values() for form in set(forms))
    return {form: name for name, forms in called.items() for form in forms if uses[form] == 1}
