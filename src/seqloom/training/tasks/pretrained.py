"""What a tagger or a classifier starts from: tables of vectors, or a backbone."""

from typing import Any

from seqloom.data.corpus import Corpus
from seqloom.data.example import Example, read_tokens
from seqloom.errors import InputError
from seqloom.nn.backbone import Shape
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Pretrained
from seqloom.training.backbones.choice import best_for, download_notice, time_notice
from seqloom.training.backbones.reading import Source, read_backbone, read_shape
from seqloom.training.networks import saved_backbone
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.tasks.task import LEAST_STEPS
from seqloom.training.warm_start.parent import Parent
from seqloom.training.warm_start.pretraining import Pretraining
from seqloom.vectors.choice import choose_sources, load_source

Init = Parent | Pretraining | None


def with_best_backbone(task: str, corpus: Corpus, settings: Settings, *, may_probe: bool) -> Settings:
    if settings.backbone != "auto":
        return settings
    wants_probe = None if may_probe and settings.allows_probe else settings.probe
    chosen = best_for(task, corpus.examples, is_frozen=settings.freeze, wants_probe=wants_probe)
    given = {**chosen, **settings.given, "backbone": chosen["backbone"], "seed": settings.seed}
    return Settings.for_task(task, given | {"encoder": settings.encoder})


def load_vectors(
    settings: Settings,
    init: Init,
    examples: list[Example],
    tokens: Occurrences,
    cache: dict[Any, Pretrained],
    reporter: Reporter,
) -> list[Pretrained]:
    if isinstance(init, Parent):
        return init.folder.pretrained()
    tables: list[Pretrained] = [] if init is None else [init.table_for(examples)]
    for source in choose_sources(settings.vectors, tokens):
        reporter.say(f"Vectors: {source}")
        key = source, settings.vector_width, settings.vector_limit
        if key not in cache:
            cache[key] = load_source(source, width=key[1], limit=key[2])
        tables.append(cache[key])
    return tables


def load_backbone(settings: Settings, init: Init, tokens: int, dev: list[Example], reporter: Reporter) -> Source:
    """Says what it will cost first."""
    if isinstance(init, Pretraining):
        raise InputError("--backbone: it takes the place of the language model in --init. Leave one out.")
    shape = Shape(**init.manifest.backbone) if init else read_shape(settings.backbone, settings.backbone_layers)[0]
    if settings.window + 2 > shape.places:
        raise InputError(f"window={settings.window}: this backbone reads {shape.places - 2} pieces at most. Lower it.")
    learned = tokens if settings.freeze else max(tokens, LEAST_STEPS * min(settings.batch_tokens, tokens))
    reporter.notice(download_notice(settings.backbone))
    reporter.notice(time_notice(shape, settings, learned=learned, read=len(read_tokens(dev, per_word=False))))
    return saved_backbone(init.folder) if init else read_backbone(settings.backbone, settings.backbone_layers)
