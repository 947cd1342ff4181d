"""One word a line, with blank lines between sentences: CoNLL columns, CoNLL-U and Universal NER."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from seqloom.data.corpus import Corpus
from seqloom.data.example import Example, Span
from seqloom.data.records.fields import LABEL_NAMES, as_text, fold
from seqloom.errors import InputError, counted
from seqloom.io.files import BYTE_ORDER_MARK, DataFile
from seqloom.io.findings import Findings, quote
from seqloom.io.limits import LONGEST_RECORD, too_long
from seqloom.io.output import encodable
from seqloom.text.schemes import longest_first, spans_to_tags
from seqloom.text.tokens import Extent, is_unspaced, join_words, locate_words, tokenize

# "#" alone and "#hashtag" are words. In plain columns, only "# key = value" is a comment.
_METADATA = re.compile(r"# ?([\w.:-]+(?: id)?) = (.*)")
_PIPED_LINE = re.compile(r"(?:\S+\|(?:O|[BILUES]-[^\s|]+)(?: +|$))+")
_IN_A_SENTENCE = re.compile(r"[一-鿿][，。；！？]")
_WORD_NUMBER = re.compile(r"\d+([-.]\d+)?")
_CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WORD_NAMES = ("token", "tokens", "word", "words", "text", "char", "字", "詞", "词", "文本")
_TAG_NAMES = ("tag", "tags", "ner", "ner_tag", "ner_tags", "pos", "標記", "标记", "詞性", "词性", *LABEL_NAMES)
_WORD = re.compile(r"\S+")
_BREAKS = re.compile(r"[^\S ]")  # some tools end a line at any of these


class _Line(NamedTuple):
    number: int
    text: str

    def fields(self) -> list[str]:
        if "\t" in self.text:
            return [field.strip(" ") for field in self.text.split("\t")]
        # Only the ASCII space parts columns: a full-width one is a word in Chinese corpora.
        fields = [field for field in self.text.split(" ") if field]
        return [" ", *fields] if len(fields) == 1 and self.text[0] == " " else fields


@dataclass(frozen=True)
class _Layout:
    numbered: bool
    """Words are numbered, and any line that starts with # is a comment."""
    columns: int
    word: int
    tag: int | None
    has_spacing: bool = False
    """As Flair writes it: the last column says, with + or -, whether a space follows."""


def read_columns(file: DataFile) -> Iterator[Example]:
    name, layout, document = file.name, None, None
    for block in _piped_blocks(file) if _PIPED_LINE.fullmatch(file.first_line()) else _blocks(file):
        metadata = {found[1]: found[2] for line in block if (found := _METADATA.match(line.text))}
        if "newdoc id" in metadata or block[0].text.startswith("-DOCSTART-"):
            document = metadata.get("newdoc id", f"{name}:{block[0].number}")
        rows = [line for line in block if not (line.text.startswith("-DOCSTART-") or _METADATA.match(line.text))]
        if rows and layout is None and _is_header(rows[0]):
            rows = rows[1:]
        if layout is None and not all(line.text.startswith("# ") for line in rows):
            layout = _recognise_layout(rows, file)
        if layout is None or not (words := list(_words(rows, layout, name))):
            continue
        strings = [word for _, word, _ in words]
        text = metadata.get("text", "")
        if layout.has_spacing:
            text = "".join(line.fields()[0] + " " * (line.fields()[-1] != "-") for line in rows).rstrip(" ")
        if file.task and (whole := next((word for word in strings if _is_a_sentence(word)), None)):
            file.findings.add("text_as_word", f"{name}:{words[0][0]}", quote(whole))
        extents = locate_words(text, strings) if text else None
        real_spacing = extents is not None
        if extents is None:
            text, extents = join_words(strings)
        first, last = words[0][0], words[-1][0]
        yield Example(
            text=text,
            place=f"{name}:{first}",
            id=metadata.get("sent_id"),
            document=document,
            words=extents,
            real_spacing=real_spacing,
            word_lines=range(first, last + 1) if last - first + 1 == len(words) else [number for number, _, _ in words],
            tags=tuple(tag for _, _, tag in words) if file.task else None,
        )


def _blocks(file: DataFile) -> Iterator[list[_Line]]:
    block: list[_Line] = []
    characters = 0
    for number, line in enumerate(chain(file.lines(), [""]), 1):
        text = line.rstrip("\r\n\t ")
        if not block:
            text = text.removeprefix(BYTE_ORDER_MARK)  # files that were joined keep their marks
        if block and (not text or text.startswith("-DOCSTART-")):
            yield block
            block, characters = [], 0
        if text:
            block.append(_Line(number, text))
            characters += len(line)
            if characters > LONGEST_RECORD:
                raise too_long(f"{file.name}:{block[0].number}", "Put a blank line after each sentence.")


def _piped_blocks(file: DataFile) -> Iterator[list[_Line]]:
    """spaCy's IOB has a sentence a line, as word|tag or word|part of speech|tag."""
    bars = 1 + all(word.count("|") > 1 for word in file.first_line().split())
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield [_Line(number, "\t".join(word.rsplit("|", bars))) for word in line.split()]


def _is_a_sentence(word: str) -> bool:
    return len(word) >= 8 and bool(_IN_A_SENTENCE.search(word))


def _is_header(line: _Line) -> bool:
    fields = line.fields()
    return fold(fields[0]) in _WORD_NAMES and len(fields) > 1 and fold(fields[-1]) in _TAG_NAMES


def _recognise_layout(rows: list[_Line], file: DataFile) -> _Layout:
    """Read the layout off the first sentence."""
    fields = [line.fields() for line in rows if not line.text.startswith("#")]
    numbers = [row[0] for row in fields if len(row) >= 3 and _WORD_NUMBER.fullmatch(row[0])]
    whole = [number for number in numbers if number.isdigit()]
    numbered = len(numbers) == len(fields) and whole[:2] in (["1"], ["1", "2"])
    columns = len(fields[0] if numbered else rows[0].fields())
    is_conllu = numbered and columns == len(_CONLLU_COLUMNS)
    if numbered and not is_conllu:
        columns = 3  # Universal NER; the columns after the tag are optional

    if not numbered and 2 * sum(any(map(_is_prose, row)) for row in fields) > max(len(fields), 2):
        raise InputError(
            f"{file.name}:{rows[0].number}: the lines hold whole texts, such as {quote(rows[0].text)}, and a file to "
            "tag has one word a line. Did you mean 'classify'?"
        )

    marks = {row[-1] for row in fields}
    has_spacing = not numbered and columns > 2 and "+" in marks and marks <= {"+", "-"}
    chosen = file.reading.label_column
    if not file.task:
        tag = None
    elif chosen is None:
        tag = _CONLLU_COLUMNS.index("upos") if is_conllu else max(columns - 1 - has_spacing, 1)
    elif is_conllu and chosen.lower() in _CONLLU_COLUMNS:
        tag = _CONLLU_COLUMNS.index(chosen.lower())
    elif chosen.isdecimal() and int(chosen) > 0:
        tag = int(chosen) - 1
    else:
        raise InputError(
            f"{file.name}: no column is called '{chosen}'. Give --label-column a number, counting from 1, "
            "or for CoNLL-U a name such as upos or xpos."
        )
    shape = "CoNLL-U" if is_conllu else "Universal NER" if numbered else counted(columns, "column")
    file.recognised |= {"shape": shape, "text": f"column {numbered + 1}"}
    file.recognised |= {} if tag is None else {"label": f"column {tag + 1}"}
    return _Layout(numbered, max(columns, (tag or 0) + 1), int(numbered), tag, has_spacing and tag != columns - 1)


def _is_prose(field: str) -> bool:
    return field.count(" ") >= 2 or (len(field) >= 8 and is_unspaced(field))


def _words(rows: list[_Line], layout: _Layout, name: str) -> Iterator[tuple[int, str, str]]:
    """Each word's line number, text and tag."""
    for line in rows:
        if layout.numbered and line.text.startswith("#"):
            continue
        fields = line.fields()
        found = len(fields)
        if found < layout.columns or (found > layout.columns and not layout.numbered):
            advice = (
                "Is the tag missing?"
                if found < layout.columns
                else "Each line holds one word and its tag; part the columns by tabs if words hold spaces."
            )
            raise InputError(
                f"{name}:{line.number}: found {counted(found, 'column')}, expected {layout.columns}. {advice}"
            )
        if layout.numbered and not fields[0].isdigit():
            if _WORD_NUMBER.fullmatch(fields[0]):
                continue  # a range over the words that follow, or a word that is only implied
            raise InputError(f"{name}:{line.number}: the word's number is missing from the first column. Add it.")
        tag = "" if layout.tag is None else fields[layout.tag]
        if layout.tag is not None and not tag:
            raise InputError(f"{name}:{line.number}: column {layout.tag + 1} is empty. Is the tag missing?")
        yield line.number, fields[layout.word], tag


def write_conll(corpus: Corpus, *, universal: bool = False) -> Iterator[str]:
    document = None
    for example in corpus.examples:
        if example.spans is None:
            raise InputError(
                f"{corpus.name}: has no spans or tags, and CoNLL columns hold nothing else. Write JSON Lines instead."
            )
        words, tags = _tagged_words(example, corpus.findings, per_word=corpus.per_word)
        if not words:
            corpus.findings.add("lost", example.place, "an empty text")
            continue
        if example.document not in (document, None):
            yield f"# newdoc id = {_one_line(example.document)}\n" if universal else "-DOCSTART-\tO\n\n"
        document = example.document
        if universal and example.id is not None:
            yield f"# sent_id = {_one_line(example.id)}\n"
        if universal and example.real_spacing:
            yield f"# text = {_one_line(example.text)}\n"
        for number, ((start, end), tag) in enumerate(zip(words, tags, strict=True), 1):
            yield f"{number}\t" * universal + encodable(f"{example.text[start:end]}\t{tag}\n")
        yield "\n"


def _one_line(value: object) -> str:
    return encodable(_BREAKS.sub(" ", as_text(value)))


def _tagged_words(example: Example, findings: Findings, *, per_word: bool) -> tuple[list[Extent], list[str]]:
    if example.annotated is not None:
        findings.add("lost", example.place, "which types were looked for")
    spans = example.spans or ()
    if odd := next((span.label for span in spans if _BREAKS.search(span.label)), None):
        raise InputError(f"{example.place}: the label {quote(odd)} holds a tab or a line break. Use --relabel.")
    words = _cut_words(example)
    starts, ends = [start for start, _ in words], [end for _, end in words]
    kept: list[Span] = []
    for span, _, longer in longest_first(starts, ends, spans):
        if longer is None:
            kept.append(span)
        else:
            findings.add("lost", example.place, f"{quote(example.text[span.start : span.end])}, which overlaps")
    return words, spans_to_tags(words, sorted(kept), per_word=per_word)


def _cut_words(example: Example) -> list[Extent]:
    """The given words, or else our tokens; either way cut at white space and at each span's edges."""
    text = example.text
    edges = {edge for span in example.spans or () for edge in (span.start, span.end)}
    if example.words is None:
        tokens = tokenize(text, cuts=sorted(edges))
        return list(zip(tokens.starts, tokens.ends, strict=True))
    edges.update(edge for word in example.words for edge in word)
    stretches = pairwise(sorted(edges))
    return [found.span() for start, end in stretches for found in _WORD.finditer(text, start, end)]
