"""The searching bots play for their own payoff, and not for their lead over the others."""

import json

import pytest

from referee.bots import make_bot, play_decision
from referee.cli.main import main
from referee.game import Source, compile_sources

RULES = """
seats 2
decision turn
move small in turn:
    finish over paying {small}
move big in turn:
    finish over paying {big}
rule main:
    ask active: turn
"""


@pytest.mark.parametrize("bot", ["greedy", "mcts:20"])
@pytest.mark.parametrize(("small", "big"), [([1, 1], [25, 25]), ([2, 0], [3, 9]), ([-5, -5], [-1, -1])])
def test_a_bot_takes_the_ending_that_pays_it_most(bot, small, big):
    game = compile_sources([Source("game", RULES.format(small=small, big=big))])
    assert {play_decision(make_bot(bot, seed), game.start(seed), 0)[0] for seed in range(10)} == {"big"}


def test_a_shared_score_is_not_told_as_a_draw(tmp_path, capsys):
    text = RULES.format(small=[1, 1], big=[25, 25])
    state = compile_sources([Source("game", text)]).start(1)
    state.submit(0, "big")
    assert state.history(0)[-1]["text"] == "A shared score of 25: over."
    (path := tmp_path / "shared.rules").write_text(text)
    command = ["simulate", str(path), "--seats", "greedy", "--games", "4"]
    main([*command, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["draws"], found["shared"], found["mean_payoffs"]) == (0, 4, [25, 25])
    main(command)
    said = capsys.readouterr().out
    assert "a shared score" in said and "draw" not in said
