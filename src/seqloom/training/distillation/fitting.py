"""Making a teacher of a plain pretrained encoder, by fitting it to the user's labels."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional

from seqloom.data.example import Example, read_tokens
from seqloom.errors import InputError
from seqloom.io.staging import write_whole
from seqloom.text.schemes import OUTSIDE, spans_to_tags
from seqloom.text.windows import Batch
from seqloom.training.distillation.alignment import speaking_pieces
from seqloom.training.distillation.cache import cache_folder
from seqloom.training.distillation.hub import HubTagger, HubTeacher
from seqloom.training.distillation.transformer import Pieces, Transformer
from seqloom.training.progress import Reporter
from seqloom.training.tasks.labelled import LabelledTask

TOP_LAYERS = 2
"""Those that learn where there is no GPU. The layers below them run once, and their output is kept."""
_EPOCHS = 4
_LEAST_STEPS = 100
_BATCH_PIECES = 512
_KEPT_BYTES = 2**31
_RATES = {"cpu": 2e-4, "cuda": 3e-5}
_HEAD_RATE = 1e-3
_IGNORED = -100


def fit_teacher(
    transformer: Transformer, task: LabelledTask[Any], device: torch.device, *, seconds: float, reporter: Reporter
) -> HubTeacher:
    """Fitted to the task's training data for `seconds` at most, or as an earlier run left it in the cache."""
    names = task.labels
    if task.name == "tag":
        names = [f"{role}-{label}" for label in names for role in "BI"] + [OUTSIDE] * (not task.per_word)
    problem = "multi_label_classification" if task.multi_label else None
    torch.manual_seed(0)
    transformer.load(id2label=dict(enumerate(names)), problem_type=problem)
    key = hashlib.sha256(json.dumps([transformer.digest(), task.digest(), device.type, seconds]).encode())
    path = cache_folder() / f"fitted-{key.hexdigest()[:32]}.safetensors"
    if not path.exists():
        reporter.say(f"Fitting {transformer.name} to the labels, for {seconds / 60:.3g} minutes at most.")
        started = time.perf_counter()
        weights = _fit(transformer, task, names, device, seconds, reporter)
        write_whole(path, safetensors.torch.save(weights, {"seconds": str(time.perf_counter() - started)}))
    try:
        with safe_open(path, framework="pt") as file:
            spent = float(file.metadata()["seconds"])
        transformer.model.eval().load_state_dict(safetensors.torch.load_file(path), strict=False)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: this cached teacher is damaged ({error}). Delete the file.") from error
    teacher = HubTagger(transformer, device, fitted=True) if task.name == "tag" else HubTeacher(transformer, device)
    teacher.seconds_to_fit = spent
    return teacher


def _fit(
    transformer: Transformer,
    task: LabelledTask[Any],
    names: list[str],
    device: torch.device,
    seconds: float,
    reporter: Reporter,
) -> dict[str, Tensor]:
    """Gives the weights that learned. The rate rises and falls with the steps or the time, whichever ends first."""
    started, model, examples = time.perf_counter(), transformer.model.to(device), task.train.examples
    pieces = transformer.cut([example.text for example in examples])
    loss_of = (_tag_loss if task.name == "tag" else _class_loss)(examples, pieces, names, task)
    batches, chance = pieces.windows.batches(_BATCH_PIECES), np.random.default_rng(0)
    epochs = max(_EPOCHS, -(-_LEAST_STEPS // len(batches)))
    order = [index for _ in range(epochs) for index in chance.permutation(len(batches)).tolist()]

    model.train()
    lower = _freeze_lower_layers(model) if device.type == "cpu" else []
    base = [weight for weight in model.base_model.parameters() if weight.requires_grad]
    inherited = set(map(id, model.base_model.parameters()))
    head = [weight for weight in model.parameters() if id(weight) not in inherited]
    rates = _RATES[device.type], _HEAD_RATE
    optimiser = torch.optim.AdamW([{"params": base}, {"params": head}], fused=True)
    kept: dict[int, Any] = {}
    most_kept = _KEPT_BYTES // (4 * _BATCH_PIECES * model.config.hidden_size)
    for step, index in enumerate(reporter.track(order, "fitting the teacher")):
        if (done := max((step + 0.5) / len(order), (time.perf_counter() - started) / seconds)) >= 1:
            break
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(done / 0.05, 1 - done)
        with _run_once(lower, kept if index in kept or len(kept) < most_kept else {}, index):
            loss_of(transformer.logits(pieces, batches[index]), batches[index]).backward()
        nn.utils.clip_grad_norm_([*base, *head], 1.0)
        optimiser.step()
        optimiser.zero_grad()
    return {name: weight.detach().cpu() for name, weight in model.named_parameters() if weight.requires_grad}


def _freeze_lower_layers(model: Any) -> list[nn.Module]:
    """Gives them. A model that has no plain stack of layers learns throughout."""
    stacks = (each for each in model.modules() if isinstance(each, nn.ModuleList))
    stack = next((each for each in stacks if len(each) == model.config.num_hidden_layers), None)
    if stack is None:
        return []
    for name, weight in model.base_model.named_parameters():
        weight.requires_grad_("pooler" in name)
    stack[-TOP_LAYERS:].requires_grad_()
    model.get_input_embeddings().eval()
    return list(stack[:-TOP_LAYERS].eval())


@contextmanager
def _run_once(layers: list[nn.Module], kept: dict[int, Any], batch: int) -> Iterator[None]:
    """Keep what the frozen `layers` make of a batch or, if that is kept already, have them hand it over."""
    with ExitStack() as undo:
        if batch in kept:
            for layer in layers:
                layer.forward = lambda *_, **__: kept[batch]
                undo.callback(delattr, layer, "forward")
        elif layers:
            undo.callback(layers[-1].register_forward_hook(lambda _, __, output: kept.update({batch: output})).remove)
        yield


def _tag_loss(
    examples: Sequence[Example], pieces: Pieces, names: list[str], task: LabelledTask[Any]
) -> Callable[[Tensor, Batch], Tensor]:
    tokens = read_tokens(examples, per_word=task.per_word)
    speaking, continues = speaking_pieces(examples, tokens, pieces.extents[:, 1], pieces.bounds, per_word=task.per_word)
    numbers, wanted = {name: number for number, name in enumerate(names)}, []
    for index, example in enumerate(examples):
        # Where not every type was looked for, an unmarked token may be anything.
        outside = OUTSIDE if example.annotated is None else None
        tags = spans_to_tags(tokens.extents(index), sorted(example.spans or ()), per_word=False, outside=outside)
        wanted += [numbers.get(tag, _IGNORED) for tag in tags]
    targets = np.full(len(pieces.ids), _IGNORED)
    targets[speaking[~continues]] = np.array(wanted)[~continues]

    def loss(logits: Tensor, batch: Batch) -> Tensor:
        own = torch.as_tensor(targets[batch.positions[batch.middle]], device=logits.device)
        return functional.cross_entropy(logits[torch.from_numpy(batch.middle)], own, reduction="sum") / _BATCH_PIECES

    return loss


def _class_loss(
    examples: Sequence[Example], pieces: Pieces, names: list[str], task: LabelledTask[Any]
) -> Callable[[Tensor, Batch], Tensor]:
    targets = torch.tensor([[name in (example.labels or ()) for name in names] for example in examples]).float()
    measure = functional.binary_cross_entropy_with_logits if task.multi_label else functional.cross_entropy

    def loss(logits: Tensor, batch: Batch) -> Tensor:
        return measure(logits, targets[pieces.owners(batch)].to(logits.device))

    return loss
