"""Times ONNX Runtime and Skein's encoder on the same texts, one thread each.

The two take turns, so that a change in the machine's load falls on both.
"""

import json
import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model import ROOT, Model
from reference import LETTER

LENGTHS = (10, 20, 64, 128, 256)
TOKENS_A_TURN = 512
TURNS = 15


@dataclass
class Turn:
    seconds: float
    vectors: NDArray[np.float32]


def run_onnx(model: Model, texts: list[str]) -> Turn:
    start = time.process_time()
    vectors = [model.embed(text) for text in texts]
    return Turn(time.process_time() - start, np.array(vectors))


def run_skein(worker: subprocess.Popen[str], texts: list[str]) -> Turn:
    assert worker.stdin and worker.stdout
    print(json.dumps(texts), file=worker.stdin, flush=True)
    reply = json.loads(worker.stdout.readline())
    return Turn(reply["seconds"], np.array(reply["vectors"], dtype=np.float32))


def make_texts(model: Model, length: int, rng: random.Random) -> list[str]:
    """Returns a turn's texts, each of exactly length tokens with [CLS] and [SEP]."""
    words = [word for word in LETTER.split() if len(model.tokenize(word)) == 3]
    return [" ".join(rng.choices(words, k=length - 2)) for _ in range(TOKENS_A_TURN // length)]


def measure(model: Model, worker: subprocess.Popen[str], length: int) -> str:
    rng = random.Random(length)
    batches = [make_texts(model, length, rng) for _ in range(1 + TURNS)]
    turns = [(run_onnx(model, texts), run_skein(worker, texts)) for texts in batches][1:]  # one warms up

    tokens = length * len(batches[0])
    onnx_speed = statistics.median(tokens / onnx.seconds for onnx, _ in turns)
    skein_speed = statistics.median(tokens / skein.seconds for _, skein in turns)
    ratio = statistics.median(onnx.seconds / skein.seconds for onnx, skein in turns)
    cosine = min((onnx.vectors * skein.vectors).sum(axis=1).min() for onnx, skein in turns)
    return f"| {length} | {onnx_speed:,.0f} | {skein_speed:,.0f} | {ratio:.2f} | {cosine:.6f} |"


def main() -> None:
    model = Model()
    with subprocess.Popen(
        ["go", "run", "./bench/onnx/worker"],
        cwd=ROOT,
        env=os.environ | {"GOMAXPROCS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as worker:
        print("| Tokens a text | ONNX Runtime, tokens per CPU second | Skein | Ratio | Lowest cosine |")
        print("|---|---|---|---|---|")
        for length in LENGTHS:
            print(measure(model, worker, length), flush=True)


if __name__ == "__main__":
    main()
