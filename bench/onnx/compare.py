"""Times ONNX Runtime's 8-bit model and Skein's encoder on an mbox, one thread each.

The two take turns, so that a change in the machine's load falls on both. Their
vectors are compared with ONNX Runtime's in float32.
"""

import argparse
import json
import mailbox
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model import EIGHT_BIT, ROOT, Model

# A subject is about as long as a question, and Skein cuts chunks of 720 bytes.
BODY_LENGTHS = {"Subject": 0, "Subject and 200 characters": 200, "Subject and 720 characters": 720}
TOKENS_A_TURN = 1024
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


def sample(mbox: mailbox.mbox, body_length: int) -> Iterator[str]:
    """Yields the subject and the start of the text of random messages, without end."""
    rng, keys = random.Random(body_length), mbox.keys()
    while True:
        message = mbox[rng.choice(keys)]
        parts = (part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/plain")
        body = next((part for part in parts if isinstance(part, bytes)), b"").decode(errors="replace")
        yield f"{message.get('Subject', '')}\n{body[:body_length]}"


def take_turn(model: Model, texts: Iterator[str]) -> tuple[list[str], int]:
    """Returns a turn's texts, and how many tokens they have."""
    batch: list[str] = []
    tokens = 0
    while tokens < TOKENS_A_TURN:
        batch.append(next(texts))
        tokens += len(model.tokenize(batch[-1]))
    return batch, tokens


def measure(exact: Model, peer: Model, worker: subprocess.Popen[str], texts: Iterator[str]) -> list[str]:
    batches, tokens = zip(*(take_turn(peer, texts) for _ in range(TURNS)))
    run_onnx(peer, batches[0])  # to warm up
    run_skein(worker, batches[0])
    onnx, skein = zip(*((run_onnx(peer, batch), run_skein(worker, batch)) for batch in batches))
    want = np.concatenate([run_onnx(exact, batch).vectors for batch in batches])

    def speed(turns: tuple[Turn, ...]) -> str:
        return f"{statistics.median(n / turn.seconds for n, turn in zip(tokens, turns)):,.0f}"

    def cosine(turns: tuple[Turn, ...]) -> str:
        cosines = (np.concatenate([turn.vectors for turn in turns]) * want).sum(axis=1)
        return f"{cosines.mean():.4f} ({cosines.min():.4f})"

    ratio = statistics.median(theirs.seconds / ours.seconds for theirs, ours in zip(onnx, skein))
    return [f"{sum(tokens) / len(want):.0f}", speed(onnx), speed(skein), f"{ratio:.2f}", cosine(onnx), cosine(skein)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mbox")
    mbox = mailbox.mbox(parser.parse_args().mbox, create=False)
    exact, peer = Model(), Model(EIGHT_BIT)
    with subprocess.Popen(
        ["go", "run", "./bench/onnx/worker"],
        cwd=ROOT,
        env=os.environ | {"GOMAXPROCS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as worker:
        print("| Text | Mean tokens | ONNX Runtime | Skein | Ratio | ONNX Runtime's cosine | Skein's cosine |")
        print("|---|---|---|---|---|---|---|")
        for name, body_length in BODY_LENGTHS.items():
            print("|", " | ".join([name, *measure(exact, peer, worker, sample(mbox, body_length))]), "|", flush=True)


if __name__ == "__main__":
    main()
