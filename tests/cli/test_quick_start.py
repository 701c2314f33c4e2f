"""The commands of the Chinese quick start work, on its own table."""

import os
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from tests.cli.manual import blocks

PAGE = Path(__file__).parents[2] / "docs/quick-start.zh.md"


@pytest.mark.slow
def test_from_a_spreadsheet_to_an_audited_match(tmp_path):
    text, book = PAGE.read_text("utf-8"), openpyxl.Workbook()
    for line in text.splitlines():
        if line.count("|") == 9 and "---" not in line:
            book.active.append([cell.strip() or None for cell in line.split("|")[1:-1]])
    book.save(tmp_path / "卡表.xlsx")
    typed = re.findall("`(.+?)`", "".join(line for line in text.splitlines() if line.startswith("| `")))
    out = ""
    for command in "".join(blocks(PAGE, "bat")).splitlines():
        with subprocess.Popen(
            [sys.executable, "-m", *command.split()],
            cwd=tmp_path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"BROWSER": "true", "PYTHONIOENCODING": "utf-8"},
        ) as process:
            if "--web" in command:
                assert any("?lang=zh-Hant#match=" in line for line in process.stdout)
                process.terminate()
            out += process.communicate("\n".join(typed) + "\n" if "human" in command else "")[0]
        assert process.returncode == 0 or "--web" in command, out[-2000:]
    assert "平底鍋：裝備卡，數值 2。" in out and "獲勝條件" in out and "0號玩家認輸落敗。" in out
    assert "貓耳店長" in (tmp_path / "卡片.html").read_text("utf-8") and (tmp_path / "對局.html").exists()
