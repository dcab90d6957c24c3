"""Turns an mbox into the mailboxes and queries that the tools are measured on."""

import email
import itertools
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

POSTMARK = re.compile(rb"From .*\d:\d\d")
HEADER_END = re.compile(rb"\n\r?\n|\Z")
ID_FIELD = re.compile(rb"(?im)^(message-id:|in-reply-to:|references:)(.*(?:\n[ \t].*)*)")
ID = re.compile(rb"[^\s<>,]+")
WORD = re.compile(r"\b[a-z]{4,}\b")


def read(mbox: Path) -> Iterator[bytes]:
    """Yields each message with its "From " line."""
    lines: list[bytes] = []
    with mbox.open("rb") as file:
        for line in file:
            if lines and POSTMARK.match(line):
                yield b"".join(lines)
                lines = []
            if lines or POSTMARK.match(line):
                lines.append(line)
    if lines:
        yield b"".join(lines)


def header(message: bytes) -> bytes:
    return HEADER_END.split(message, maxsplit=1)[0]


def renamed(message: bytes, copy: int) -> bytes:
    """Gives a message fresh ids, under which it threads only with its own copy of the mbox."""
    if copy == 0:
        return message
    fields = header(message)
    fresh = ID_FIELD.sub(lambda field: field[1] + ID.sub(rb"copy%d.\g<0>" % copy, field[2]), fields)
    return fresh + message[len(fields) :]


def stretched(mbox: Path, size: int) -> Iterator[bytes]:
    """Yields the first messages of the mbox, which starts over under fresh ids whenever it ends."""
    return itertools.islice((renamed(message, copy) for copy in range(size) for message in read(mbox)), size)


def write_mbox(messages: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(message if message.endswith(b"\n") else message + b"\n\n" for message in messages)


def write_maildir(messages: Iterable[bytes], path: Path) -> None:
    for folder in ("cur", "new", "tmp"):
        (path / folder).mkdir(parents=True)
    for n, message in enumerate(messages):
        (path / "cur" / f"{n:09}.bench:2,S").write_bytes(message.partition(b"\n")[2])


def queries(mbox: Path, count: int) -> list[str]:
    """Returns pairs of words from random subjects, so that a tool which needs every word finds something too."""
    rng = random.Random(0)
    subjects = (str(email.message_from_bytes(header(message)).get("Subject", "")) for message in read(mbox))
    # An encoded word would look like a word that no mail holds.
    words = (sorted(set(WORD.findall(subject.lower()))) for subject in subjects if "=?" not in subject)
    pairs = [" ".join(rng.sample(choice, 2)) for choice in words if len(choice) >= 2]
    return rng.sample(pairs, min(count, len(pairs)))
