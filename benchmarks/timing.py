"""Timing shared by the benchmarks."""

import time
from collections.abc import Callable
from statistics import geometric_mean, median


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def measure_interleaved(*functions: Callable[[], object], repeats: int = 5) -> list[float]:
    """Return each function's median seconds, after a warm-up round. Interleaving spreads system noise evenly."""
    rounds = [[measure_seconds(function) for function in functions] for _ in range(1 + repeats)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def format_speedups(speedups: list[float]) -> str:
    return f"geometric mean {geometric_mean(speedups):.1f}×, worst {min(speedups):.1f}×"
