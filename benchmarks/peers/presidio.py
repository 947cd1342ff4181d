"""Presidio's analyzer: English, spaCy's large model, and every recognizer.

Run as a module, it prints the spans in each row of a JSON Lines file.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import spacy
import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider

_MODEL = "en_core_web_lg"


def load() -> Callable[[list[str], int], list[list]]:
    if not spacy.util.is_package(_MODEL):
        sys.exit(f"This part needs spaCy's large model: {sys.executable} -m spacy download {_MODEL}")
    # Its e-mail recognizer would otherwise fetch a list of domains.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())
    provider = NlpEngineProvider()
    # By default it drops organisations, and so most hospitals.
    provider.nlp_configuration["ner_model_configuration"]["labels_to_ignore"].remove("ORGANIZATION")
    engine = BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=provider.create_engine()))
    return lambda texts, batch_size: engine.analyze_iterator(texts, "en", batch_size=batch_size)


if __name__ == "__main__":
    texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_bytes().splitlines()]
    for found in load()(texts, 64):
        print(json.dumps({"spans": [{"start": each.start, "end": each.end} for each in found]}))
