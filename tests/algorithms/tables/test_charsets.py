"""Text is read in its charset, or refused. It is not garbled."""

import gzip

import pytest

from tests.algorithms.tables.files import read, refusal, rows

RUSSIAN = "name,age\nИван,30\n"
PEOPLE = "name,age\n" + "Zoë,30\n" * 3


@pytest.mark.parametrize("charset", ["cp1251", "KOI8-R", "utf-16le", "utf-8", "shift_jis"])
def test_the_declared_charset_is_used(charset):
    body, wanted = RUSSIAN.encode(charset), [{"name": "Иван", "age": 30}]
    assert rows(body, content_type=f'text/csv; Charset="{charset}"') == wanted
    assert rows(gzip.compress(body), content_type="text/csv; charset=ascii", charset=charset) == wanted
    assert rows('[{"name": "Иван", "age": 30}]'.encode(charset), charset=charset) == wanted


@pytest.mark.parametrize(
    ("text", "charset"),
    [("Zoë", "cp1252"), ("5 € for O’Brien", "cp1252"), ("山田太郎", "utf-16")],
)
@pytest.mark.parametrize("above", [0, 30_000])
def test_an_undeclared_charset_is_detected(text, charset, above):
    body = "name,age\n" + "Ann Lee,30\n" * above + f"{text},30\n"
    assert read(body.encode(charset))["name"][-1].as_py() == text


@pytest.mark.parametrize(
    ("body", "charset", "words"),
    [
        (PEOPLE.encode() + b"Jos\xe9,40\n", None, ""),
        (PEOPLE.encode() + b"Ann,1\n" * 500 + b"Jos\xe9,40\n", None, "Line 505"),
        ("age,name\n1,Zoë\n2,Zoë".encode()[:-1], None, ""),
        (RUSSIAN.encode("cp1251"), None, "Windows-1252"),
        (PEOPLE.encode("cp1252"), "utf-8", "Line 2"),
        (PEOPLE.encode("utf-16")[:-1], "utf-16", "Line 4"),
        (bytes(range(256)), None, "binary"),
        *((b"a\n1\n", name, "not known") for name in ("klingon", "zlib", "rot13", "punycode", "a\0")),
    ],
)
def test_what_cannot_be_read_names_the_option(body, charset, words):
    error = refusal(read, body, charset=charset)
    assert error.field == "charset" and words in error.detail and "charset=" in error.detail
