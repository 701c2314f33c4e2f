import pytest

from referee.decoding import text_of, utf8_of

FORMS = ["utf-8", "utf-16-le", "utf-16-be"]
TEXTS = [
    "一號,kind\n貓,Moon\n",
    "＃ 快攻\nextends kn_beta46\n",
    "имя,вид\nкот,1\n",
    "# " + "=" * 76 + "\nseats 2\n",
    '# coding: big5\nsay "Ã© \x1b$B ~{abcd~} 😀"\n',
]


@pytest.mark.parametrize("text", TEXTS)
def test_each_form_of_unicode_gives_the_same_text_however_the_file_begins(text):
    marked = [("\ufeff" + text).encode(form) for form in [*FORMS, "utf-32-le", "utf-32-be"]]
    assert {text_of(data) for data in [*marked, *map(text.encode, FORMS)]} == {text}
    assert {utf8_of(data) for data in marked} == {text.encode()}


@pytest.mark.parametrize(("saved", "named"), [("cp950", "Big5"), ("gb18030", "gbk")])
def test_a_legacy_encoding_is_read_when_it_is_named_and_never_guessed(saved, named):
    assert text_of("name\n貓€,\n".encode(saved), named) == "name\n貓€,\n"
    with pytest.raises(UnicodeDecodeError):
        text_of("name\n貓€,\n".encode(saved))
