import io
import warnings
from base64 import b64decode
from html import unescape
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import pytest
import regex
from pyarrow import parquet

from seqloom import Redactor, restore
from tests.redact.conftest import KEY, _in_a_folder_of_its_own_with_a_key, policy, redact  # noqa: F401

FIRST, LAST = "Zenobia", "Quarrington"
NAME = f"{FIRST} {LAST}"


def cleaned(name, content=None, *, out=None, deny=(), **options):
    """The copy's path, with no tagger. The vault must bring the file back."""
    path, out = Path(name), Path(out or f"clean-{name}")
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    redactor = Redactor(options.pop("policy", "safe-harbor"), builtin=False, deny={"PERSON": deny}, key=KEY, threads=1)
    with warnings.catch_warnings(action="ignore"):
        cleaned.warnings = " ".join(redactor.redact_file(path, out=out, vault=f"{out}.vault", **options).warnings)
    if path.is_file() and path.suffix != ".pdf":
        restore(out, vault=f"{out}.vault", key=KEY, out=f"back-{name}", overwrite=True)
        if path.suffix == ".parquet":
            back, original = (
                parquet.read_table(each, coerce_int96_timestamp_unit="ms") for each in (f"back-{name}", path)
            )
            assert (back.to_pylist(), back.schema.metadata) == (original.to_pylist(), original.schema.metadata)
        else:
            assert Path(f"back-{name}").read_bytes() == path.read_bytes()
    return out


def planted(name, content=None, **options):
    """For a file in which NAME stands in each place that its format has."""
    out = cleaned(name, content, deny=[NAME, FIRST, LAST], **options)
    assert (holds(name, LAST), holds(out, FIRST), holds(out, LAST)) == (True, False, False)
    return out


def holds(path, value):
    return value.casefold() in decoded(Path(path).read_bytes()).casefold()


def decoded(content):
    """Every way to read the bytes: unzipped, in UTF-16, without markup or escapes, and out of base64."""
    if is_zipfile(io.BytesIO(content)):
        with ZipFile(io.BytesIO(content)) as archive:
            return "\n".join(name + decoded(archive.read(name)) for name in archive.namelist())
    text = content.decode("utf-8", "replace").replace("\0", "")
    inner = [
        decoded(b64decode(each + "==")) for each in regex.findall(r"[A-Za-z0-9+/]{24,}", text) if len(each) % 4 != 1
    ]
    return "\n".join([text, unescape(regex.sub(r"<[^>]*>", "", text)), *inner])


@pytest.fixture(scope="session")
def samples(corpora):
    if not (corpora.parent / "records").is_dir():
        pytest.skip("the sample records are not beside the checkout")
    return corpora.parent / "records"
