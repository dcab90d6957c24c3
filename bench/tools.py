"""Runs Skein, mu and notmuch, each on an index of its own, and measures them from outside."""

import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
RESULTS = 10
SOME_REJECTED = 3
# Both systems count memory in ru_maxrss, but in different units.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024

Command = Sequence[str | Path]


@dataclass
class Tool:
    name: str
    index: Command
    search: Command
    # The folder that holds the index, unless a server does.
    home: Path | None
    setup: Command = ()
    # The exit codes of an import and of a search that worked.
    indexed: Sequence[int] = (0,)
    answered: Sequence[int] = (0,)


def skein(binary: Path, mbox: Path, home: Path) -> Tool:
    return skein_on("Skein", [binary, "--store", home / "skein.db", "--collection", "bench"], mbox, home)


def skein_on_neo4j(binary: Path, mbox: Path, url: str) -> Tool:
    return skein_on("Skein on Neo4j", [binary, "--store", url, "--collection", f"bench-{uuid.uuid4()}"], mbox, None)


def skein_on(name: str, program: Command, mbox: Path, home: Path | None) -> Tool:
    program = [*program, "--config", os.devnull]
    search = [*program, "search", "--mode=keyword", f"--limit={RESULTS}"]
    return Tool(name, [*program, "import", "--no-embed", mbox], search, home, indexed=(0, SOME_REJECTED))


def mu(maildir: Path, home: Path) -> Tool:
    at = f"--muhome={home}"
    return Tool(
        "mu",
        setup=["mu", "init", at, f"--maildir={maildir}"],
        index=["mu", "index", at, "--quiet"],
        search=["mu", "find", at, f"--maxnum={RESULTS}"],
        home=home,
        answered=(0, 2, 4),  # Its code for no match depends on the release.
    )


def notmuch(maildir: Path, home: Path) -> Tool:
    config = home / "config"
    config.write_text(f"[database]\npath={home}\nmail_root={maildir}\n")
    program = ["notmuch", f"--config={config}"]
    return Tool("notmuch", [*program, "new", "--quiet"], [*program, "search", f"--limit={RESULTS}"], home)


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def run(command: Command, accepted: Sequence[int] = (0,)) -> Usage:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        if process.returncode not in accepted:
            errors.seek(0)
            cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            sys.exit(f"{Path(command[0]).name} ended with status {process.returncode}: {cause}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_UNIT / MIB)


@dataclass
class Latency:
    p50: float
    p95: float

    @classmethod
    def of(cls, seconds: list[float]) -> "Latency":
        ordered = sorted(seconds)
        return cls(1000 * ordered[len(ordered) // 2], 1000 * ordered[len(ordered) * 95 // 100])

    def __str__(self) -> str:
        return f"{self.p50:,.0f} / {self.p95:,.0f}"


@dataclass
class Cost:
    tool: str
    messages: int
    indexing: Usage
    disk_mib: float | None
    search: Latency

    @property
    def rate(self) -> float:
        return self.messages / self.indexing.seconds


def measure(tool: Tool, messages: int, queries: list[str]) -> Cost:
    """Indexes the mail, and then starts a process for each query."""
    if tool.setup:
        run(tool.setup)
    os.sync()  # No tool should pay for what was written before it.
    indexing = run(tool.index, tool.indexed)
    disk = sum(path.stat().st_size for path in tool.home.rglob("*")) / MIB if tool.home else None
    searches = [run([*tool.search, *query.split()], tool.answered).seconds for query in queries]
    return Cost(tool.name, messages, indexing, disk, Latency.of(searches))


def ask(search: Command, questions: list[str], rounds: int) -> list[Latency]:
    """Puts all questions to one `skein search -`, several times over, and returns each round's latency."""
    with subprocess.Popen([*search, "-", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def timed(question: str) -> float:
            assert process.stdin and process.stdout
            start = time.perf_counter()
            process.stdin.write(question.encode() + b"\n")
            process.stdin.flush()
            if not (answer := process.stdout.readline()).startswith(b'{"results"'):
                sys.exit(f"skein did not answer {question!r} {answer.decode().strip()}")
            return time.perf_counter() - start

        return [Latency.of([timed(question) for question in questions]) for _ in range(rounds)]
