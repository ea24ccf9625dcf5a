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


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_need_not_be_declared(charset):
    assert rows("name,age\n山田太郎,30\n".encode(charset)) == [{"name": "山田太郎", "age": 30}]


@pytest.mark.parametrize(
    ("name", "charset"), [("Zoë", "cp1252"), ("Michał", "cp1250"), ("Işık", "cp1254"), ("Иван", "cp1251")]
)
def test_a_code_page_is_not_guessed(name, charset):
    body = f"name,age\nAnn,20\n{name},30\n".encode(charset)
    error = refusal(read, body)
    assert error.field == "charset" and "Line 3" in error.detail
    assert rows(body, charset=charset)[1]["name"] == name


@pytest.mark.parametrize(
    ("body", "charset", "words"),
    [
        (PEOPLE.encode() + b"Jos\xe9,40\n", None, ""),
        (PEOPLE.encode() + b"Ann,1\n" * 500 + b"Jos\xe9,40\n", None, "Line 505"),
        ("age,name\n1,Zoë\n2,Zoë".encode()[:-1], None, ""),
        (PEOPLE.encode("cp1252"), "utf-8", "Line 2"),
        (PEOPLE.encode("utf-16")[:-1], "utf-16", "Line 4"),
        (bytes(range(256)), None, "not valid"),
        *((b"a\n1\n", name, "not known") for name in ("klingon", "zlib", "rot13", "punycode", "a\0")),
    ],
)
def test_what_cannot_be_read_names_the_option(body, charset, words):
    error = refusal(read, body, charset=charset)
    assert error.field == "charset" and words in error.detail and "charset=" in error.detail
