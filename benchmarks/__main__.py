"""python -m benchmarks CORPORA [PART ...]"""

import argparse
import os
from pathlib import Path
from pkgutil import resolve_name

PARTS = {
    "tradeoff": "tradeoff:tradeoff",
    "backbones": "backbones:entities",
    "base": "backbones:base_size",
    "best": "backbones:best",
    "few": "backbones:few",
    "tagging": "accuracy:tagging",
    "classification": "accuracy:classification",
    "few-labels": "labels:few",
    "changing": "labels:changing",
    "new-type": "labels:new_type",
    "wrong": "labels:wrong",
    "several": "labels:several",
    "intervals": "labels:intervals",
    "selecting": "labels:selecting",
    "profile": "runtime:profile",
    "arithmetic": "arithmetic:arithmetic",
    "command": "runtime:command",
    "cores": "runtime:cores",
    "latency": "runtime:latency",
    "needless": "clinical.tables:needless",
    "planted": "clinical.tables:planted",
    "origins": "clinical.tables:origins",
    "thresholds": "clinical.tables:thresholds",
    "leaks": "redaction:leaks",
    "audits": "redaction:audits",
    "redaction-speed": "redaction:speed",
    "redaction-memory": "redaction:memory",
    "records": "records.tables:fidelity",
    "records-speed": "records.tables:speed",
    "records-memory": "records.tables:memory",
    "service": "service:service",
    "fairness": "service:fairness",
    "job": "job:job",
    "training": "cost:training",
    "gpu": "hardware:gpu",
    "torchrun": "hardware:torchrun",
    "memory": "cost:memory",
    "inputs": "inputs:inputs",
    "encoders": "encoders:encoders",
    "freezing": "encoders:freezing",
    "merges": "encoders:merges",
    "scaling": "scaling:scaling",
    "language": "language:recipes",
    "causal": "language:causal",
    "pretraining": "language:pretraining",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure seqloom beside its peers.")
    parser.add_argument("corpora", type=Path, help="the folder of corpora, laid out as docs/benchmarks.md says")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--threads", type=int, default=1, help="for every tool alike")
    parser.add_argument("--jobs", type=int, default=1, help="models to train at once, where CPU time is what counts")
    parser.add_argument("--resume", action="store_true", help="keep the models that the last run finished")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and logs go")
    parser.add_argument("--page", type=Path, default=Path("docs/benchmarks.md"), help="the page to write tables in")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    if not arguments.corpora.is_dir():
        parser.error(f"{arguments.corpora} is not a folder")

    # Numerical libraries read these as they are imported, so nothing of theirs is imported before this.
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from benchmarks.bench import Bench
    from benchmarks.page import write_section

    threads = arguments.threads
    folders = arguments.corpora, arguments.work, arguments.page.parent
    bench = Bench(*folders, threads=threads, jobs=arguments.jobs, resume=arguments.resume)
    for part in arguments.parts or PARTS:
        if table := resolve_name(f"benchmarks.{PARTS[part]}")(bench):
            write_section(arguments.page, part, table, threads=threads)
        if part in ("tradeoff", "backbones", "base") and arguments.page.exists():
            resolve_name("benchmarks.chart:draw")(arguments.page)


if __name__ == "__main__":
    main()
