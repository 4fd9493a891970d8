"""Load-test one server with a classroom of users, and measure memory, latency and failures.

The clients use the dashboard's WebSocket protocol and render nothing, because each browser in a classroom runs on its
own computer. They all connect at once, then move a slider every few seconds, and finally move one simultaneously.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.timing import measure_seconds
from tests.browser.client import WidgetClient
from tests.browser.servers import GDA_COMMAND, Server, run_server, wait_until

TOKEN = "benchmark"
PAUSE_SECONDS = (2, 8)
MEGABYTE = 1e6


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=60, help="duration of the steady load")
    args = parser.parse_args(argv)
    command = [*GDA_COMMAND, "--token", TOKEN, "--max-pages", str(args.pages)]
    with tempfile.TemporaryDirectory() as directory, run_server(command, directory) as server:
        LoadTest(server, args.pages).run_scenario(args.seconds)


class LoadTest:
    def __init__(self, server: Server, n_users: int) -> None:
        self.server, self.n_users = server, n_users
        self.clients: dict[int, WidgetClient] = {}
        self.failures: list[str] = []

    def run_scenario(self, duration: float) -> None:
        self.open_page(0)
        single_user_times = [measure_seconds(lambda: self.move_slider(0)) for _ in range(10)]
        self.clients.pop(0).close()
        time.sleep(6)  # The server starts a new spare Jupyter kernel.
        processes, idle_memory = len(self.server.list_descendants()), self.measure_memory()
        _print_latencies("one user moves a slider", single_user_times)
        _print_latencies(
            f"{self.n_users} pages open at once",
            self.run_concurrently(lambda i: [measure_seconds(lambda: self.open_page(i))]),
        )
        deadline = time.monotonic() + duration
        _print_latencies(
            "each moves a slider every 2 to 8 s", self.run_concurrently(lambda i: self.simulate_user(i, deadline))
        )
        _print_latencies(
            "all move a slider at once", self.run_concurrently(lambda i: [measure_seconds(lambda: self.move_slider(i))])
        )
        loaded_memory = self.measure_memory()
        memory_per_page = (loaded_memory - idle_memory) / max(len(self.clients), 1)
        print(f"memory: {idle_memory:.0f} MB with no page, {loaded_memory:.0f} MB with {len(self.clients)}", end=", ")
        print(f"so {memory_per_page:.0f} MB each")
        self.run_concurrently(lambda i: [measure_seconds(self.clients.pop(i).close)])
        wait_until(lambda: len(self.server.list_descendants()) <= processes, "the kernels to stop", 20)
        print(f"failures: {len(self.failures) + self.server.read_log().count('Traceback')}", *self.failures, sep="\n  ")

    def open_page(self, user_index: int) -> None:
        self.clients[user_index] = WidgetClient(f"{self.server.url}?token={TOKEN}")

    def move_slider(self, user_index: int) -> None:
        """Change n_neighbors, which rebuilds the graphs, or mu."""
        client = self.clients[user_index]
        previous_link = client.get_link()
        while client.get_link() == previous_link:
            client.set_control(
                *random.choice([("n_neighbors", random.randint(6, 16)), ("mu", 10 ** random.uniform(-2, 0))])
            )

    def simulate_user(self, user_index: int, deadline: float) -> list[float]:
        times = []
        while time.monotonic() + (pause := random.uniform(*PAUSE_SECONDS)) < deadline:
            time.sleep(pause)
            times.append(measure_seconds(lambda: self.move_slider(user_index)))
        return times

    def run_concurrently(self, action: Callable[[int], list[float]]) -> list[float]:
        with ThreadPoolExecutor(self.n_users) as pool:
            futures = [pool.submit(action, user_index) for user_index in range(self.n_users)]
        self.failures += [repr(future.exception()) for future in futures if future.exception()]
        return [latency for future in futures if not future.exception() for latency in future.result()]

    def measure_memory(self) -> float:
        """Return the megabytes that the server's processes hold, counting shared pages once where the system can."""
        processes = [psutil.Process(self.server.process.pid), *self.server.list_descendants()]
        sizes = [process.memory_full_info() for process in processes]
        return sum(getattr(size, "pss", size.uss) for size in sizes) / MEGABYTE


def _print_latencies(title: str, times: list[float]) -> None:
    if not times:
        print(f"{title}: no response")
        return
    sorted_times = sorted(times)
    median, percentile_95 = statistics.median(sorted_times), sorted_times[int(0.95 * (len(sorted_times) - 1))]
    print(
        f"{title}: median {median:.2f} s, 95% {percentile_95:.2f} s, "
        f"slowest {sorted_times[-1]:.2f} s (n = {len(sorted_times)})",
        flush=True,
    )


if __name__ == "__main__":
    main(sys.argv[1:])
