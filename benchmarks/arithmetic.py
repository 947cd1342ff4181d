"""How near each network runs to what the core can multiply."""

from functools import partial
from timeit import timeit

import numpy as np
import torch

from benchmarks.bench import Bench
from benchmarks.page import Table, ratio
from seqloom.nn.backbone import Shape
from seqloom.runtime.folder import BACKBONE_GRAPH, Folder
from seqloom.runtime.graph import Graph
from seqloom.text.windows import BATCH_TOKENS
from seqloom.training.graphs.builder import Builder
from seqloom.training.graphs.written import written_graphs
from seqloom.training.networks import rebuild

_CORPUS = "conll2003"
_ROUNDS = 15
_SIDE = 1024
_SENTENCE, _WINDOW = 16, 128


def arithmetic(bench: Bench) -> Table:
    def opened(content: bytes) -> Graph:
        (path := bench.work / "graph.onnx").write_bytes(content)
        return Graph(path, threads=bench.threads)

    network, best = rebuild(Folder(bench.train(_CORPUS).folder)), Folder(bench.train(_CORPUS, preset="best").folder)
    products = sum(each.numel() for each in (*network.encoder.parameters(), *network.head.linear.parameters()))
    vectors = _noise(BATCH_TOKENS // _SENTENCE, _SENTENCE, network.width)
    inputs = {"vectors": vectors, "mask": np.ones(vectors.shape[:2], dtype=bool)}
    cases = [
        ("The default tagger", int8, products, opened(written_graphs(network, int8=int8)["encoder.onnx"]), inputs)
        for int8 in (False, True)
    ]
    shape, graph = Shape(**best.manifest.backbone), opened((best.path / BACKBONE_GRAPH).read_bytes())
    pieces = {"pieces": _noise(BATCH_TOKENS // _WINDOW, _WINDOW, shape.width)}
    cases.append(("The backbone of `best`", best.manifest.settings["int8"], shape.products, graph, pieces))

    table = [["Network", "Numbers", "Billions of products a second", "Against one large product"]]
    for name, int8, products, graph, inputs in cases:
        peak = partial(opened(_one_product(int8=int8)), left=_noise(_SIDE, _SIDE))
        rounds = [
            (BATCH_TOKENS * products / timeit(partial(graph, **inputs), number=1), _SIDE**3 / timeit(peak, number=1))
            for _ in range(1 + _ROUNDS)
        ][1:]
        speed, shares = np.median([own for own, _ in rounds]), [own / most for own, most in rounds]
        table.append([name, "int8" if int8 else "float32", f"{speed / 1e9:.0f}", ratio(shares)])
    return table


def _one_product(*, int8: bool) -> bytes:
    graph = Builder(int8=int8)
    graph.renamed(graph.product(*graph.rounded("left", [-1]), torch.from_numpy(_noise(_SIDE, _SIDE))), "product")
    return graph.finish({"left": [_SIDE, _SIDE]}, {"product": [_SIDE, _SIDE]})


def _noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
