"""The usual way to check a quote in Python: a substring test, and a fuzzy match if that fails.

Takes the JSONL file of benches/quotes.rs and a number of rounds. Prints the seconds of the
fastest round and how many quotes were accepted.
"""

import json
import sys
import time
from pathlib import Path
from typing import TypedDict

from rapidfuzz import fuzz

SCORE_CUTOFF = 95


class Row(TypedDict):
    quotes: list[str]
    sources: list[str]


def is_accepted(quote: str, sources: list[str]) -> bool:
    for source in sources:
        if quote in source:
            return True
    for source in sources:
        if fuzz.partial_ratio_alignment(quote, source, score_cutoff=SCORE_CUTOFF):
            return True
    return False


def timed_round(rows: list[Row]) -> tuple[float, int]:
    start = time.perf_counter()
    accepted = sum(is_accepted(quote, row["sources"]) for row in rows for quote in row["quotes"])
    return time.perf_counter() - start, accepted


def main() -> None:
    path, rounds = Path(sys.argv[1]), int(sys.argv[2])
    with path.open(encoding="utf-8") as lines:
        rows: list[Row] = [json.loads(line) for line in lines]
    print(*min(timed_round(rows) for _ in range(rounds)))


if __name__ == "__main__":
    main()
