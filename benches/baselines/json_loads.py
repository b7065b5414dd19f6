"""Prints the fewest seconds that json.loads takes for every line of a file that is already in memory."""

import json
import sys
import time
from pathlib import Path


def seconds(lines: list[str]) -> float:
    start = time.perf_counter()
    for line in lines:
        json.loads(line)
    return time.perf_counter() - start


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        records = [line for line in file if line.strip()]
    print(min(seconds(records) for _ in range(int(sys.argv[2]))))
