"""Word documents. A part reaches the output only if it is of a kind that we read."""

import io
import mimetypes
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from seqloom.data.documents import xml
from seqloom.data.documents.docx_text import WordText
from seqloom.data.documents.fields import NO_TARGET
from seqloom.data.documents.xml import Element, name_of
from seqloom.data.records.draft import Draft
from seqloom.errors import InputError
from seqloom.io.limits import check_expansion

# Parts by the last word of their relationship's type, which the strict and the transitional format share.
_READ = re.compile(
    "officeDocument|glossaryDocument|header|footer|footnotes|endnotes|comments(Extended|Ids|Extensible)?|people"
    "|styles(WithEffects)?|numbering|settings|webSettings|fontTable|theme"
)
_PROPERTIES = ("core-properties", "extended-properties", "extendedProperties")
_CALLED = dict.fromkeys(("image", "thumbnail", "hdphoto"), "image") | {"chart": "chart", "diagramData": "diagram"}
_CALLED |= dict.fromkeys(("customXml", "custom-properties", "customProperties"), "document property")
_FRAMES = ("drawing", "pict", "object")
_CONTENT_TYPES = "[Content_Types].xml"
_OTHER_TYPES = {".rtf": "application/rtf", ".xhtml": "text/html", ".docx": "application/vnd.wordprocessingml.document"}


def parse_docx(content: bytes, draft: Draft) -> Callable[[], bytes]:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            expanded = sum(entry.file_size for entry in archive.infolist())
            check_expansion(draft.place, stored=len(content), expanded=expanded, advice="save it in smaller parts")
            return _Package(archive, draft).written
    except (BadZipFile, KeyError, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(
            f"{draft.place}: cannot read this as a Word document. If it is an old .doc file, or has a password, save "
            "it as a plain .docx file."
        ) from error


class _Package:
    def __init__(self, archive: ZipFile, draft: Draft) -> None:
        self._archive, self._draft, self._text = archive, draft, WordText(draft)
        self._names = {name.lower(): name for name in archive.namelist()}
        self._parts: dict[str, Callable[[], bytes]] = {}
        types = self._parse(_CONTENT_TYPES)
        if not any(re.search("(word.*|ms-word.*)main", each.get("ContentType", "")) for each in types):
            raise KeyError
        self._follow("", None)
        kept = {f"/{name.lower()}" for name in self._parts}
        for each in [each for each in types if name_of(each) == "Override"]:
            if unquote(each.get("PartName", "")).lower() not in kept:
                xml.remove(each)

    def written(self) -> bytes:
        with ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, write in self._parts.items():
                archive.writestr(ZipInfo(name), write(), ZIP_DEFLATED)  # with no time of its own
        return buffer.getvalue()

    def _parse(self, name: str) -> Element:
        root, self._parts[name] = xml.parse(self._archive.read(name), self._draft, is_own_encoding=True)
        return root

    def _follow(self, part: str, root: Element | None) -> None:
        """Reads the parts that this one refers to, and cuts its references to those that are left out."""
        folder, name = posixpath.split(part)
        listing = self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        cut, found = set[str | None](), list[tuple[str, str]]()
        for relationship in list(self._parse(listing)) if listing else ():
            kind, target = relationship.get("Type", "").rpartition("/")[2], unquote(relationship.get("Target", ""))
            path = self._names.get(posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower())
            if kind == "hyperlink":
                self._draft.dropped["link"] += 1
                relationship.attrib.update({"Target": NO_TARGET, "TargetMode": "External"})
            elif path and (_READ.fullmatch(kind) or kind in _PROPERTIES):
                found.append((path, kind))
            elif not (path and kind == "aFChunk" and self._insert(path)):
                if not kind.startswith("diagram") or kind in _CALLED:
                    self._draft.dropped[_CALLED.get(kind, "embedded object" if path else "link")] += 1
                cut.add(relationship.get("Id"))
                xml.remove(relationship)
        if root is not None:
            for element in list(_referring(root, cut)):
                xml.remove(_with_its_frame(element))
        for path, kind in found:
            if path not in self._parts:
                self._read(path, kind)

    def _read(self, path: str, kind: str) -> None:
        root = self._parse(path)
        self._follow(path, root)
        if kind not in _PROPERTIES:
            self._text.scan(root, kind.replace("officeDocument", "text"))
            return
        for each in list(root):
            if name_of(each) in ("creator", "lastModifiedBy", "Manager"):
                self._draft.known.add(each.text or "", "PERSON")
            root.remove(each)
        self._draft.dropped["document property"] += 1

    def _insert(self, path: str) -> bool:
        """A file that Word merges in when it opens the document."""
        media_type = mimetypes.MimeTypes().guess_type(path)[0] or _OTHER_TYPES.get(posixpath.splitext(path)[1], "")
        if not re.search("html|rtf|plain|wordprocessingml", media_type):
            return False
        self._parts[path] = bytes
        self._draft.attachment(partial(self._archive.read, path), media_type, partial(self._put, path))
        return True

    def _put(self, path: str, content: bytes, _: str) -> None:
        self._parts[path] = lambda: content


def _referring(root: Element, relationships: set[str | None]) -> Iterator[Element]:
    for element in root.iter() if relationships else ():
        if any(
            value in relationships and ("relationships}" in key or key.endswith("}relid"))
            for key, value in element.items()
        ):
            yield element


def _with_its_frame(element: Element) -> Element:
    """A picture's frame would show as broken. One that holds a text box stays."""
    frame = next((each for each in element.iterancestors() if name_of(each) in _FRAMES), None)
    return element if frame is None or any(name_of(each) == "txbxContent" for each in frame.iter()) else frame
