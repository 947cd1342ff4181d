import io
from pathlib import Path
from zipfile import ZipFile

import docx
import html5lib
import pypdf
import pytest
from docx.oxml import parse_xml
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject
from striprtf.striprtf import rtf_to_text

from seqloom import InputError, restore
from tests.records.conftest import FIRST, KEY, LAST, NAME, cleaned, holds, planted

SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:v="urn:schemas-microsoft-com:vml"'
)
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def test_a_name_in_each_place_of_a_word_document():
    document = docx.Document()
    paragraph = document.add_paragraph("Seen: Zeno")
    paragraph.add_run("bia Quarr").bold = True
    paragraph.add_run("ington takes 5 mg.")
    document.add_comment(paragraph.runs[0], f"Ask {NAME}", author="Ignatius Pellworth", initials="IPW")
    document.add_table(1, 2).cell(0, 1).text = NAME
    document.sections[0].header.add_paragraph(NAME)
    document.sections[0].footer.add_paragraph(NAME)
    for name in ("author", "title", "subject", "keywords", "comments", "last_modified_by"):
        setattr(document.core_properties, name, NAME)
    document.part.relate_to(f"mailto:{LAST}@example.org", f"{RELATIONSHIPS}/hyperlink", is_external=True)
    document.part.relate_to(f"file:///{LAST}.png", f"{RELATIONSHIPS}/image", is_external=True)
    for inside in (
        f'<w:del w:id="1" w:author="{NAME}" w:date="2024-03-05T00:00:00Z">'
        f"<w:r><w:delText>{NAME}</w:delText></w:r></w:del>",
        f'<w:ins w:id="2" w:author="{NAME}"><w:r><w:t>{NAME}</w:t></w:r></w:ins>',
        f'<w:r><w:pict><v:shape alt="{NAME}"><v:textbox><w:txbxContent><w:p><w:r><w:t>{NAME}</w:t></w:r></w:p>'
        "</w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
        f'<w:r><w:pict><v:shape><v:textpath string="{NAME}"/></v:shape></w:pict></w:r>',
        f'<w:bookmarkStart w:id="3" w:name="{LAST}"/><w:fldSimple w:instr="REF {LAST}"/>',
        f'<w:r><w:instrText>HYPERLINK "http://example.org/{LAST}"</w:instrText></w:r>',
        f'<w:sdt><w:sdtPr><w:alias w:val="{NAME}"/></w:sdtPr><w:sdtContent/></w:sdt>',
        f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>{NAME}</w:t></w:r>",
    ):
        document.element.body.insert(1, parse_xml(f"<w:p {SPACES}>{inside}</w:p>"))
    document.save("a.docx")
    with ZipFile("a.docx", "a") as archive:
        archive.writestr(f"word/embeddings/{LAST}.bin", NAME)
    out = planted("a.docx")
    assert [value for value in ("Pellworth", "IPW", "2024-03-05") if holds(out, value)] == []
    copy = docx.Document(out)
    assert (copy.paragraphs[0].text, copy.paragraphs[0].runs[-1].text) == (
        "Seen: [PERSON_1] takes 5 mg.",
        " takes 5 mg.",
    )
    assert ([each.text for each in copy.comments], copy.tables[0].cell(0, 1).text) == (["Ask [PERSON_1]"], "[PERSON_1]")


def test_a_word_document_that_unpacks_without_end_is_refused():
    with ZipFile("a.docx", "w", 8) as archive, archive.open("word/document.xml", "w") as part:
        for _ in range(101):
            part.write(b" " * 10**6)
    with pytest.raises(InputError, match="unpacks to over"):
        cleaned("a.docx")


def test_a_name_in_each_place_of_an_rtf_file():
    content = (
        rf"{{\rtf1\ansi\ansicpg1252{{\fonttbl{{\f0 Arial;}}{{\f1\fcharset134 SimSun;}}}}{{\info{{\title {NAME}}}"
        rf"{{\author {NAME}}}}}{{\*\userprops{{\staticval {NAME}}}}}{{\header {NAME}}}{{\*\ours {NAME}}}"
        rf"Zen\'6fbia {{\b Quarr}}\u105?ngton has 5 \'b5g \{{x\}}\par {{\f1 \'b3\'c2\'bc\'d3\'c1\'e1}}\par "
        rf'{{\field{{\*\fldinst HYPERLINK "mailto:{LAST}@example.org"}}{{\fldrslt mail}}}}{{\footnote {NAME}}}'
        rf"{{\*\bkmkstart {LAST}}}{{\pict\pngblip {NAME.encode().hex()}}}}}"
    )
    written = cleaned("a.rtf", content, deny=[NAME, LAST, "陈加玲"]).read_text("latin-1")
    assert [value for value in (FIRST, LAST, "Quarr", r"\'bc", NAME.encode().hex()) if value in written] == []
    assert rtf_to_text(written).startswith("[PERSON_1] has 5 µg {x}\n[PERSON_2]\n")


def test_a_name_in_each_place_of_a_page():
    content = f"""<!DOCTYPE html><html><head><title>{NAME}</title><meta name="author" content="{NAME}">
    <style>p::after {{ content: "{NAME}" }} /* {NAME} */</style><script>let who = "{NAME}"</script></head>
    <body><!-- {NAME} --><p id="{LAST}" title="{NAME}" data-who="{NAME}">Zen&#111;bia <b>Quarr</b>ington: K &lt; 5</p>
    <a href="mailto:{LAST}@example.org">mail</a><img src="{LAST}.png" alt="{NAME}"><input value="{NAME}">
    <textarea>{NAME}</textarea><svg><text>{NAME}</text></svg></body></html>"""
    page = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(planted("a.html", content).read_text())
    assert "".join(page.find(".//p").itertext()) == "[PERSON_1]: K < 5"


def pdf(*texts):
    writer = pypdf.PdfWriter()
    font = DictionaryObject(
        {NameObject(key): NameObject(value) for key, value in (("/Subtype", "/Type1"), ("/BaseFont", "/Helvetica"))}
    )
    for text in texts:
        page, stream = writer.add_blank_page(300, 300), DecodedStreamObject()
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        stream.set_data(f"BT /F 9 Tf 9 99 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    writer.write(content := io.BytesIO())
    return content.getvalue()


def test_a_pdf_gives_its_text():
    out = cleaned("a.pdf", pdf("Call 0912345678", "Page two"), out="a.txt")
    assert out.read_text() == "Call [PHONE_1]\n\nPage two\n"
    restore(out, vault="a.txt.vault", key=KEY, out="back.txt")
    assert Path("back.txt").read_text() == "Call 0912345678\n\nPage two\n"


@pytest.mark.parametrize(
    ("name", "content", "out", "message"),
    [
        ("a.pdf", pdf("text", "", "text"), "b.txt", "page 2 has no text"),
        ("a.pdf", pdf("text"), "b.pdf", "End it in .txt"),
        ("a.pdf", b"%PDF-1.4 broken", "b.txt", "cannot read this as a PDF"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "b.doc", "old Office file"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "b.docx", "has a password"),
        ("scan", b"\0" * 128 + b"DICM", "b", "DICOM"),
        ("a.db", b"SQLite format 3\0", "b.db", "a database"),
        ("a.zip", b"PK\3\4", "b.zip", "an archive"),
        ("a.rtf", b"{\\rtf1 " + b"{" * 300, "b.rtf", "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(redact, name, content, out, message):
    Path(name).write_bytes(content)
    status, _, messages = redact(name, "--out", out)
    assert (status, message in messages, [path.name for path in Path().iterdir()]) == (2, True, [name])
