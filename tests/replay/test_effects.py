"""A replay shows effects where they apply, and gives a drop-out to the move before it."""

from pathlib import Path

from referee.replay import state_at
from tests.replay.matches import TIME, command, game_of, seated

LANTERNS = game_of((Path(__file__).parents[1] / "clients/lanterns.rules").read_text("utf-8"), "lanterns")


def lit():
    """Seat 2 resigns after the first move, while seat 0 is asked to answer its own offer."""
    table = seated(LANTERNS, names="abcdef").play(1)
    table.take(table.match.forfeit(2, "resignation", TIME))
    return table.play()


def test_the_table_at_a_move_has_its_effects_and_the_drop_out_after_it(tmp_path, capfd):
    (log := tmp_path / "match.jsonl").write_bytes(lit().log)
    bot = Path(__file__).parents[2] / "clients/python/examples/random_bot.py"
    status, out, _ = command(capfd, "replay", log, "--at", 1, "--view", 0, "--bot", bot)
    assert status == 0 and "    1  Seat 0 chooses “offer”" in out and "Seat 2 resigns." in out
    assert "In the log, move 2: nod" in out and "random_bot plays the same: nod" in out
    table = out.partition("Table")[2].partition("Seat 0 (a)")[0]
    assert "lasting: Polish on " in table and "pending: an effect" in table
    assert [state_at(log.read_bytes(), move).out for move in (0, 1)] == [(), (2, 5)]


def test_a_folder_is_answered_with_a_log_in_it(tmp_path, capfd):
    (tmp_path / "match.jsonl").write_bytes(lit().log)
    status, _, err = command(capfd, "replay", tmp_path)
    assert status == 2 and f"such as {tmp_path / 'match.jsonl'}" in err
