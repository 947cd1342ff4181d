"""Telling a file's format by how it begins, and naming those that cannot be redacted."""

import json
import re
from contextlib import suppress

_SIGNATURES = {
    "hl7": rb"[\s\x0b]*(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}(?:\1|[\r\n])",
    "pdf": rb"\s*%PDF-\d",
    "rtf": rb"\s*\{\\rtf",
    "html": rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html)[\s>]",
    "xml": rb"(?s)\s*(?:<!--.*?-->\s*)*+<(?:\?xml\s|(?:\w+:)?ClinicalDocument\s)",
}
_RESOURCE = re.compile(rb'\s*[{\[].*?"resourceType"\s*:\s*"[A-Z]', re.DOTALL)

_ENCODED_MAIL = rb"(?ims)(?:[\w-]+:|From ).*?^content-(?:transfer-encoding: *(?:base64|quoted)|type: *multipart)"
_REFUSED = [
    (
        "an old Office file, or one with a password",
        ".doc .ppt",
        rb"\xd0\xcf\x11\xe0",
        "Save it as plain .docx or .xlsx.",
    ),
    ("an OpenDocument or Pages file", ".odt .ods .odp .pages .wpd", None, "Save it as .docx or .xlsx."),
    ("a presentation", ".pptx .ppsx", None, "Export it as PDF or RTF."),
    ("DICOM", ".dcm .dicom", rb"(?s).{128}DICM", "Use a tool made for DICOM, which can clean the pixels too."),
    (
        "a database",
        ".db .sqlite .sqlite3 .mdb .accdb .dbf .duckdb",
        rb"SQLite format 3|.{4}Standard (?:Jet|ACE)",
        "Export its tables as CSV or Parquet.",
    ),
    (
        "a binary table",
        ".xlsb .sas7bdat .xpt .sav .dta .rds .feather .arrow .orc .avro",
        rb"PAR1|ARROW1",
        "Save it as CSV, or as Parquet with the ending .parquet.",
    ),
    (
        "an archive",
        ".zip .7z .rar .tar .tgz .bz2 .xz .zst",
        rb"(?s)PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar",
        "Unpack it, and give the folder.",
    ),
    (
        "an image",
        ".png .jpg .jpeg .gif .tif .tiff .bmp .webp .heic .svg",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
        "Turn it into text with an OCR program.",
    ),
    ("a recording", ".wav .mp3 .m4a .mp4 .mov .avi", None, "Transcribe it."),
    ("a mail message, whose parts are encoded", "", _ENCODED_MAIL, "Save its text and its attachments as files."),
]


def format_by_signature(head: bytes) -> str | None:
    plain = _as_ascii(head)
    if _is_fhir(plain):
        return "fhir"
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, plain)), None)


def refusal(suffix: str, head: bytes) -> str | None:
    """What the file is and what to do with it, if it is of a kind that we cannot read."""
    by_suffix = (each for each in _REFUSED if suffix in each[1].split())
    by_signature = (each for each in _REFUSED if each[2] and re.match(each[2], head))
    found = next(by_suffix, None) or next(by_signature, None)
    return found and f"this is {found[0]}, which cannot be redacted. {found[3]}"


def _as_ascii(head: bytes) -> bytes:
    """Without a byte order mark, or the zero bytes that UTF-16 gives each ASCII character."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def _is_fhir(head: bytes) -> bool:
    """A table's row may hold a resource in one of its columns."""
    if not _RESOURCE.match(head):
        return False
    with suppress(ValueError, RecursionError):
        first = json.JSONDecoder().raw_decode(head.decode("latin-1").lstrip("[ \t\r\n"))[0]
        return "resourceType" in first
    return True
