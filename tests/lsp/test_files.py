"""The outline, formatting and scenarios."""

import pytest

from benchmarks.editor_client import Refused
from tests.lsp.desk import KN

LAYOUT = {"options": {"tabSize": 8, "insertSpaces": False}}
SCENARIOS = f"""{KN}
scenario "It draws":
    with turn_draw = 4
    draw(0, turn_draw)
    expect count(seats[0].hand) == 4

scenario "It draws [too](many)":
    draw(0, 1)
    expect count(seats[0].hand) == 2
"""


def test_the_outline_has_every_declaration_that_parses(desk):
    text = """extends kn_beta46
set turn_draw = 3
var Seat.金幣 = 0
card 毒針 "𠮷": Trap, value 0
    after take_effect(this) as sting:
        if
def half(
extend check can_attack:
    require brave: true
replace rule draw(me, n): nothing
scenario "": nothing
"""

    def shape(one):
        assert desk.under({"range": one["selectionRange"]}) in desk.under(one)
        return one["detail"], one["name"], *map(shape, one["children"])

    assert list(map(shape, desk.ask("documentSymbol", text))) == [
        ("set", "turn_draw"),
        ("var", "Seat.金幣"),
        ("card", "毒針", ("trigger", "after take_effect as sting")),
        ("extend check", "can_attack", ("require", "brave")),
        ("replace rule", "draw"),
        ("scenario", '""'),
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_formatting_is_that_of_fmt_and_keeps_the_line_ends(desk, end):
    tidy = f"extends kn_beta46{end}set turn_draw = 3  # 𠮷{end}"
    assert desk.edited(desk.ask("formatting", f"extends  kn_beta46{end}set　turn_draw＝３ #𠮷", **LAYOUT)) == tidy
    assert desk.ask("formatting", tidy, **LAYOUT) == []


def test_a_file_that_does_not_parse_is_not_formatted(desk):
    assert desk.ask("formatting", KN + "set  turn_draw =", **LAYOUT) == []


def run(desk, command):
    passed = desk.editor.request("workspace/executeCommand", command)
    *_, marks, notice = (one["params"] for one in desk.editor.heard)
    return passed, notice["message"], marks["diagnostics"]


def test_a_scenario_runs_from_its_line_without_being_saved(desk):
    good, bad = desk.ask("codeLens", SCENARIOS)
    assert [lens["range"]["start"]["line"] for lens in (good, bad)] == [2, 7]
    assert run(desk, good["command"]) == (True, "Passed: It draws", [])
    passed, notice, (mark,) = run(desk, bad["command"])
    assert not passed
    assert notice.startswith("Failed: It draws [too] (many)")
    assert desk.under(mark) == "expect count(seats[0].hand) == 2"
    assert [line.split()[0] for line in mark["message"].split("\n")[:2]] == ["expected:", "actual:"]
    assert desk.mistakes(SCENARIOS.replace("== 2", "== 1")) == []


def test_a_scenario_is_also_a_code_action_for_editors_without_lenses(desk):
    (action,) = desk.actions(SCENARIOS.replace("scenario", "¦scenario", 1))
    assert run(desk, action["command"])[0]


def test_a_scenario_that_cannot_run_says_why(desk):
    first, _ = desk.ask("codeLens", SCENARIOS + "set nothing_such = 1")
    with pytest.raises(Refused, match=r"Mend this first: .*mine\.rules:11"):
        run(desk, first["command"])
    desk.type(KN)
    with pytest.raises(Refused, match="No scenario starts at line 3"):
        run(desk, first["command"])
