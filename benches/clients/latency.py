"""Prints the median latency of one caller through the Python client. Takes the server's URL."""

import statistics
import sys
import time
from collections.abc import Callable

from evidenced import Client


def median_micros(call: Callable[[], object]) -> float:
    times = []
    for _ in range(900):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


with Client(sys.argv[1]) as client, client.run(max_steps=1000) as run:
    run.read("item-0")
    assert run.verify(["up to three days"]).checks[0].supported
    verify = median_micros(lambda: run.verify(["up to three days"]))
    action = median_micros(run.action("note")(lambda: None))
    print(f"verify {verify:.0f} µs, a recorded action {action:.0f} µs")
