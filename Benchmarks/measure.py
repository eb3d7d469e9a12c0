"""Runs each client in turn against one nginx, and prints medians, spread and ratios. scripts/bench calls it."""

import argparse
import contextlib
import re
import resource
import subprocess
import tempfile
import time
from statistics import median
from typing import NamedTuple

import database
from site_under_test import LARGE, SMALL, Site


class Work(NamedTuple):
    title: str
    mode: str
    tasks: int
    each: int
    # The least ratio to each other client that must hold.
    targets: dict
    clients: tuple = ("Pinlatch", "Go", "floor", "libcurl", "h2load")
    server: str = "kept"
    # Untimed requests at once, which load the roots and open the connections.
    warm: int = 1


class Sample(NamedTuple):
    """The seconds that the timed part took, by the clock and in all of the client's threads. Each client prints both."""

    wall: float
    cpu: float


# The clients for work in which connecting is what is timed.
CONNECTING = ("Pinlatch", "Go", "floor", "libcurl")
# One program: URLSession under the policy, and with none.
SESSIONS = ("enforced", "plain")
BULK = ("download", "receive", "send")

WORKS = {
    "serial": Work("One at a time, kept alive", "h1", 1, 10_000, {"Go": 0.8}),
    "executor": Work("The same on the client's task executor", "executor", 1, 10_000, {"Go": 1.0}, ("Pinlatch", "Go")),
    "h2": Work("64 at a time, HTTP/2", "h2", 64, 500, {"Go": 0.8}),
    "h1": Work("64 at a time, HTTP/1.1", "h1", 64, 1000, {"Go": 0.9, "libcurl": 0.9}, warm=64),
    "connect": Work("A new connection each", "h1", 1, 300, {"Go": 1.4, "libcurl": 15}, CONNECTING, "closing"),
    "start": Work("Process start to first response", "h1", 1, 1, {"Go": 0.9}, CONNECTING, warm=0),
    "download": Work("A 1 GiB download", "download", 1, 1, {"Go": 0.9}, warm=0),
    "receive": Work("1 GiB from a stream", "receive", 1, 1, {"Go": 0.9}, ("Pinlatch", "Go"), "streams", warm=0),
    "send": Work("1 GiB to a stream", "send", 1, 1, {"Go": 0.9}, ("Pinlatch", "Go"), "streams", warm=0),
    "session": Work("URLSession, one at a time", "h2", 1, 2000, {"plain": 0.9}, SESSIONS),
    "sessions": Work("URLSession, 50 at a time", "h2", 50, 100, {"plain": 0.9}, SESSIONS, warm=50),
    "session-connect": Work("URLSession, a new connection each", "h1", 1, 60, {"plain": 1.0}, SESSIONS, "closing"),
}


class Bench:
    def __init__(self, site, programs, rounds):
        self.site, self.programs, self.rounds = site, programs, rounds

    def run(self, command, timeout=120):
        return subprocess.run(
            list(map(str, command)), env=self.site.environment, check=True, stdout=subprocess.PIPE, text=True, timeout=timeout
        ).stdout

    def sample(self, client, work):
        path, size = ("large", LARGE) if work.mode in BULK else ("small", SMALL)
        url = self.site.url(work.server, path)
        cpu_before = children_cpu()
        if client == "h2load":
            shape = ["-c1", f"-m{work.tasks}"] if work.mode == "h2" else ["--h1", f"-c{work.tasks}"]
            count = work.tasks * work.each
            report = self.run(["h2load", f"-n{count}", *shape, url])
            assert f"{count} 2xx" in report, report
            value, unit = re.search(r"finished in ([\d.]+)(\w+)", report).groups()
            # It reports no CPU time, so this includes its start, as its clock includes connecting.
            return Sample(float(value) * {"s": 1, "ms": 1e-3, "us": 1e-6}[unit], children_cpu() - cpu_before)
        pin = {"Pinlatch": self.site.policy, "enforced": self.site.policy, "plain": "-"}.get(client, self.site.pin)
        program = "URLSession" if client in SESSIONS else client
        start = time.perf_counter()
        report = self.run([f"{self.programs}/{program}", work.mode, url, pin, work.tasks, work.each, size, work.warm])
        if work is WORKS["start"]:
            return Sample(time.perf_counter() - start, children_cpu() - cpu_before)
        return Sample(*map(float, report.split()))

    def compare(self, work):
        times = {client: [] for client in work.clients}
        cpu_times = {client: [] for client in work.clients}
        for _ in range(self.rounds * (5 if work is WORKS["start"] else 1)):
            for client in work.clients:
                # Stock libcurl parses every root for each connection, so it gets fewer.
                share = 10 if (client, work.server) == ("libcurl", "closing") else 1
                sample = self.sample(client, work._replace(each=work.each // share) if share > 1 else work)
                times[client].append(share * sample.wall)
                cpu_times[client].append(share * sample.cpu / (work.tasks * work.each))
        print(f"\n{work.title}")
        for client, samples in times.items():
            if work is WORKS["start"]:
                line = summary([sample * 1000 for sample in samples], "ms")
            elif work.mode in BULK:
                line = summary([1024 / sample for sample in samples], "MiB/s")
            else:
                line = summary([work.tasks * work.each / sample for sample in samples], "/s")
            line += f"{median(cpu_times[client]) * 1e6:11,.0f} us CPU "
            ratio = median(samples) / median(times[work.clients[0]])
            print(f"  {client:9}{line}", "" if client == work.clients[0] else verdict(ratio, least=work.targets.get(client)))

    def burst(self):
        print("\nAll at once, HTTP/2")
        rates = {1000: [], 10_000: []}
        for _ in range(self.rounds):
            for tasks, samples in rates.items():
                samples.append(tasks / self.sample("Pinlatch", Work("", "h2", tasks, 1, {})).wall)
        scale("requests", rates, "/s", least=0.8)

    def stream_figures(self, mode, size):
        url = self.site.url("streams", "")
        report = self.run([f"{self.programs}/Pinlatch", mode, url, self.site.policy, 1, 1, size, 0])
        return [int(word) for word in report.split()[:-2]]

    def sockets(self):
        print("\nIdle WebSockets")
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        few_threads, few_memory, threads, memory = self.stream_figures("idle", 1000)
        print(f"  threads with 1 and 1,001: {few_threads} and {threads},", verdict(threads / few_threads, most=1))
        each = (memory - few_memory) / 1000
        print(f"  resident KiB each: {each:.1f}, of 100", verdict(each / 100, most=1))
        print("\nA reader of 1 GiB that pauses after each 64 MiB")
        sizes = self.stream_figures("slow", LARGE)
        print(f"  resident KiB: {sizes[0]:,} at first, {max(sizes):,} at most,", verdict(max(sizes) / sizes[0], most=1.1))

    def policy(self):
        print("\nA policy's domains")
        runs = {}
        for count in [1000, 10_000]:
            command = [f"{self.programs}/Pinlatch", "policy", self.site.large_policy(count), count]
            runs[count] = [list(map(float, self.run(command).split())) for _ in range(self.rounds)]
        figures = [("load", "ms", 1e3, 12), ("memory", "MiB", 1 / 1024, 12), ("look-up", "ns", 1e9, 1.5)]
        for index, (name, unit, factor, most) in enumerate(figures):
            scale(name, {count: [run[index] * factor for run in runs[count]] for count in runs}, unit, most=most)

    def keychain(self):
        print("\nA keychain's items")
        counts = [1000, 100_000]
        with tempfile.TemporaryDirectory() as folder:
            for count in counts:
                self.run([f"{self.programs}/Keychain", "fill", folder, count], timeout=600)
            runs = {count: [] for count in counts}
            for _ in range(self.rounds):
                for count in counts:
                    runs[count].append(self.run([f"{self.programs}/Keychain", "find", folder, count]).split())
        for index, name in enumerate(["by name", "by query"]):
            scale(name, {count: [float(run[index]) * 1e6 for run in runs[count]] for count in counts}, "us", most=2)

    def attest(self):
        print("\nProofs verified")
        rates = {kind: [] for kind in ["openssl", "request", "apple-request", "apple-assertion"]}
        for _ in range(self.rounds):
            for kind, samples in rates.items():
                speed = ["openssl", "speed", "-elapsed", "-seconds", 1, "ecdsap256"]
                report = self.run(speed if kind == "openssl" else [f"{self.programs}/Attest", kind, 10_000])
                samples.append(float(report.split()[-1]))
        for kind, samples in rates.items():
            ratio = median(samples) / median(rates["openssl"])
            print(f"  {kind:16}{summary(samples, '/s')}", "" if kind == "openssl" else verdict(ratio, least=0.5))

    def postgresql(self):
        print("\nSigned requests verified on PostgreSQL")
        with database.running() as server:
            self.run([f"{self.programs}/Attest", "postgresql", 1, server.connection])
            for first, keys in [(1, 100_000), (100_001, 1_000_000)]:
                server.fill(first, keys)
                rates = {"pgbench": [], "Pinlatch": []}
                for _ in range(self.rounds):
                    rates["pgbench"].append(server.pgbench(keys))
                    rates["Pinlatch"].append(float(self.run([f"{self.programs}/Attest", "postgresql", 20_000, server.connection])))
                ratio = median(rates["Pinlatch"]) / median(rates["pgbench"])
                for name, samples in rates.items():
                    print(f"  {name:9}{keys:10,}{summary(samples, '/s')}", verdict(ratio, least=0.7) if name == "Pinlatch" else "")


def children_cpu():
    """Counts only children that have ended, so not nginx."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def summary(samples, unit):
    return f"{median(samples):10,.1f} {unit:6}({min(samples):,.1f} to {max(samples):,.1f})".ljust(46)


def verdict(ratio, least=None, most=None):
    if least is None and most is None:
        return f"{ratio:.2f} x"
    is_met = ratio >= least if most is None else ratio <= most
    return f"{ratio:.2f} x, target {'>=' if most is None else '<='} {least or most}: {'met' if is_met else 'MISSED'}"


def scale(name, samples, unit, **target):
    (few, first), (many, second) = samples.items()
    print(f"  {name:9}{few:7,}{summary(first, unit)}")
    print(f"  {name:9}{many:7,}{summary(second, unit)}", verdict(median(second) / median(first), **target))


def programs_for(name):
    if name in WORKS:
        return ["URLSession"] if WORKS[name].clients == SESSIONS else WORKS[name].clients
    if name == "sockets":
        return ["Pinlatch", "Go"]
    return [{"keychain": "Keychain", "attest": "Attest", "postgresql": "Attest"}.get(name, "Pinlatch")]


def main():
    names = [*WORKS, "burst", "sockets", "policy", "keychain", "attest", "postgresql"]
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("programs", help=argparse.SUPPRESS)
    parser.add_argument("--only", action="append", choices=names, help="run this work; may repeat")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 51), metavar="N", help="5 by default")
    parser.add_argument("--list-programs", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.list_programs:
        print(*sorted({program for name in options.only or names for program in programs_for(name)}))
        return
    print("Median (least to most), the median CPU time a request, then the first client's speed as a multiple of that client's.")
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        bench = Bench(site, options.programs, options.rounds)
        with site.serving():
            for name in options.only or names:
                needs_streams = name in ("receive", "send", "sockets")
                with site.streaming(f"{options.programs}/streams") if needs_streams else contextlib.nullcontext():
                    bench.compare(WORKS[name]) if name in WORKS else getattr(bench, name)()


if __name__ == "__main__":
    main()
