"""Fuzz one reader with atheris: `python -m tests.fuzz NAME CORPUS [libFuzzer's options]`."""

import logging
import sys
from pathlib import Path

import atheris

COMPILED = ["pargym.envs.warehouse.simulator"]  # Numba cannot compile instrumented code.

with atheris.instrument_imports(include=["pargym"], exclude=COMPILED, enable_loader_override=False):
    from tests.fuzz.targets import TARGETS, samples

    name, corpus = sys.argv[1], Path(sys.argv[2])
    logging.disable()
    corpus.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(samples(name)):
        TARGETS[name](text)  # What is imported late is instrumented too.
        (corpus / f"sample-{number}").write_text(text, encoding="utf-8")

atheris.Setup(
    [sys.argv[0], *sys.argv[2:]], lambda data: TARGETS[name](data.decode("utf-8", "replace"))
)
atheris.Fuzz()
