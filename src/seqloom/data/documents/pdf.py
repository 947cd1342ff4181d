"""The text of a PDF. Its pages are never drawn over, since the text would still lie under the boxes."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import closing
from functools import partial
from threading import Lock
from typing import Any

import pypdfium2

from seqloom.data.records.draft import Draft
from seqloom.errors import InputError
from seqloom.io.limits import LONGEST_RECORD, too_long

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_HYPHEN_AT_LINE_END = re.compile("[\x02\ufffe]")
_ONE_AT_A_TIME = Lock()  # PDFium has no locks of its own


def parse_pdf(content: bytes, draft: Draft) -> Callable[[], bytes]:
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(content)) as document:
            text = ["\n\n".join(_pages(document, draft))]
            draft.known.add(document.get_metadata_value("Author"), "PERSON")
            draft.dropped["embedded object"] += document.count_attachments()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{draft.place}: this PDF has a password. Save a copy without one.") from error
        raise InputError(f"{draft.place}: cannot read this as a PDF. Export or copy it again.") from error
    draft.text(text[0], partial(text.__setitem__, 0), "text")
    return lambda: f"{text[0]}\n".encode(errors="replace")


def _pages(document: Any, draft: Draft) -> list[str]:
    texts, length = [], 0
    for page in document:
        with closing(page):
            text = _HYPHEN_AT_LINE_END.sub("-\n", page.get_textpage().get_text_range().replace("\r\n", "\n"))
            texts.append(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).replace("\0", ""))
            draft.dropped["image"] += sum(1 for _ in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            draft.dropped["PDF note, link or form field"] += pypdfium2.raw.FPDFPage_GetAnnotCount(page)
        if (length := length + len(text)) > LONGEST_RECORD:
            raise too_long(draft.place)
    if empty := [str(number) for number, text in enumerate(texts, 1) if not any(map(str.isalnum, text))]:
        pages = f"page {empty[0]} has" if len(empty) == 1 else f"pages {', '.join(empty[:20])} have"
        raise InputError(
            f"{draft.place}: {pages} no text, as a scan has none. Run OCR on the file, or take such pages out."
        )
    return texts
