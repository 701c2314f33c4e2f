import textwrap

import pytest


@pytest.fixture
def write(tmp_path):
    """Save a rule file, and give its path."""

    def save(text, name="mine"):
        path = tmp_path / f"{name}.rules"
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return save
