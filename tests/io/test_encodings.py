"""A copy has its input's bytes, wherever nothing was replaced."""

import codecs

import pytest

import seqloom
from seqloom.io import big5

KEY = "a key that is long enough"
pytestmark = pytest.mark.filterwarnings("ignore:Not scanned")


def there_and_back(tmp_path, content, encoding, **options):
    (tmp_path / "a.csv").write_bytes(content)
    paths = {name: tmp_path / f"{name}.csv" for name in ("a", "b", "c")}
    redactor = seqloom.Redactor(key=KEY, threads=1, **options)
    redactor.redact_file(paths["a"], out=paths["b"], encoding=encoding, vault=tmp_path / "vault")
    seqloom.restore(paths["b"], out=paths["c"], vault=tmp_path / "vault", key=KEY)
    assert paths["c"].read_bytes() == content
    return paths["b"].read_bytes()


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_order_of_bytes_is_kept(tmp_path, form):
    content = "\ufeffid,text\r\n1,電話0912345678\r\n"
    clean = there_and_back(tmp_path, content.encode(form), form[:-3], builtin=False)
    assert clean == content.replace("0912345678", "[PHONE_1]").encode(form)


@pytest.mark.parametrize("encoding", ["cp950", "big5"])
def test_big5s_duplicates_and_user_defined_characters_are_kept(tmp_path, encoding):
    content = b"id,text\n\xa2\xcc\xa4\x51,\xa2\xce\xfa\x40\xa4\x51 0912345678\n"
    assert there_and_back(tmp_path, content, encoding, builtin=False) == content.replace(b"0912345678", b"[PHONE_1]")


def test_a_name_goes_whole_with_its_user_defined_character(tmp_path):
    before, after = "text\n病人陳志".encode("cp950"), "今天回診。\n".encode("cp950")
    clean = there_and_back(tmp_path, before + b"\xfa\x41" + after, "cp950")
    assert clean.decode("cp950") == "text\n病人[PERSON_1]今天回診。\n"


@pytest.mark.parametrize("encoding", ["cp950", "big5", "big5hkscs"])
def test_every_big5_code_comes_back(encoding):
    codes = [bytes((lead, trail)) for lead in range(0x81, 0xFF) for trail in (*range(0x40, 0x7F), *range(0xA1, 0xFF))]
    known = [code for code in codes if "\ufffd" not in big5.decode(code, encoding, "replace", exact=True)]
    line = b" ".join(known)
    assert len(known) > 19_000
    assert big5.encode(big5.decode(line, encoding, "strict", exact=True), encoding) == line


def test_user_defined_characters_are_where_windows_puts_them():
    assert (
        big5.decode(b"\xfa\x40\x8e\x40\x81\x40\xc8\xfe", "cp950", "strict", exact=False) == "\ue000\ue311\ueeb8\uf848"
    )


def test_a_key_file_from_powershell_is_named_as_such(tmp_path):
    (tmp_path / "key").write_bytes(codecs.BOM_UTF16_LE + f"{KEY}\r\n".encode("utf-16-le"))
    with pytest.warns(UserWarning, match="UTF-16, as PowerShell"):
        seqloom.Redactor(builtin=False, key_file=tmp_path / "key").redact_file(text="a", vault=tmp_path / "vault")
