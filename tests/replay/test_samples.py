"""Logs that a released version wrote. They must pass for ever: add to them, and never make them anew."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from referee.replay import Expected, Receipt, audit_log
from referee.replay.story import tell
from referee.resources import data_folder

SAMPLES = Path(__file__).parents[1] / "samples/logs"
RESULTS = json.loads((SAMPLES / "results.json").read_text("utf-8"))
KEY = (SAMPLES / "key.txt").read_text("utf-8").strip()


def test_every_sample_has_its_result_on_record():
    assert sorted(path.name for path in SAMPLES.glob("*.jsonl*")) == sorted(RESULTS)


@pytest.mark.parametrize("name", RESULTS)
def test_a_sample_replays_to_its_result_and_agrees_with_its_receipt(name):
    log, stem = (SAMPLES / name).read_bytes(), name.partition(".")[0]
    story = tell(log)
    assert story.damage is None
    assert story.verdict.result == RESULTS[name]
    if stem != "unsigned":
        receipt = Receipt.from_file(str(SAMPLES / f"{stem}.receipt.json"))
        verdict = audit_log(log, Expected(keys=(KEY,), receipts=(receipt,)))
        assert verdict.problems == {}
        assert verdict.valid


@pytest.mark.slow
def test_a_sample_still_passes_after_an_edit_to_the_bundled_rules(tmp_path):
    # An installed package has its rules inside it, so the workers find this edited copy too.
    package = tmp_path / "referee"
    shutil.copytree(Path(__file__).parents[2] / "referee", package)
    for folder in ("rules", "grammar"):
        shutil.copytree(data_folder(folder), package / "_data" / folder)
    rules = package / "_data/rules/kn_beta46.rules"
    text = rules.read_text("utf-8")
    assert "option opening_draw = 10 " in text
    rules.write_text(text.replace("option opening_draw = 10 ", "option opening_draw = 9 "), "utf-8")

    def referee(*words):
        return subprocess.run([sys.executable, "-m", "referee", *words], cwd=tmp_path, capture_output=True, text=True)

    log = str(SAMPLES / "kn.jsonl.gz")
    checks = json.loads(referee("audit", log, "--rules", "kn_beta46", "--json").stdout)["logs"][0]["checks"]
    assert [name for name, status in checks.items() if status == "failed"] == ["expected_rules"]
    assert checks["result_correct"] == "passed"
    assert json.loads(referee("replay", log, "--rules", "kn_beta46", "--json").stdout)["difference"]["move"] == 0
