"""Which language a person gets."""

import pytest

from referee.translation.languages import best_of, system_languages

OFFERED = "en", "zh-Hans", "zh-Hant", "pt", "pt-BR", "pt-PT"


@pytest.mark.parametrize(
    ("wanted", "best"),
    [
        *((tag, "zh-Hant") for tag in ("zh_TW.UTF-8", "zh_HK", "zh-MO", "zh_hant", "ZH-HANT-CN", "zh_TW.Big5@radical")),
        *((tag, "zh-Hans") for tag in ("zh_CN.GBK", "zh", "zh-SG", "zh-Hans-TW")),
        *(("pt_BR", "pt-BR"), ("pt_AO", "pt"), ("en_GB", "en"), ("fr:zh_TW:en", "zh-Hant")),
        *((tag, None) for tag in ("C.UTF-8", "POSIX", "", "klingon", "../zh", "fr")),
    ],
)
def test_a_language_is_served_by_the_closest_that_has_its_script(wanted, best):
    assert (best_of(wanted.split(":"), OFFERED) or [None])[-1] == best


def test_the_system_is_asked_as_gettext_asks_it(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_HK:en")
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    # Python sets this itself where the user's locale is not installed.
    monkeypatch.setenv("LC_CTYPE", "C.UTF-8")
    assert system_languages() == ["zh_HK", "en"]
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    assert system_languages() == ["zh_CN.UTF-8"]
