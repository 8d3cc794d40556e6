"""Checks ResNet-50 and BERT-base against the CPU, and times them beside eager PyTorch.

A time is the median of a call in float32, from inputs in host memory to the logits or the loss in
host memory. The exit status is 1 if anything failed. JVM flags go in MILLRACE_OPTS.
"""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from workers import Outcome, Worker

BUNDLE = Path(__file__).resolve().parent
WORKLOADS = ["resnet-infer", "bert-infer", "resnet-train", "bert-train"]
USUAL_DEVICES = ["GPU:0", "OPENCL:0"]
PYTORCH = "PyTorch"
BYTES_PER_WORKER = 8 << 30


def parse_options() -> argparse.Namespace:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    jobs = max(1, min(len(os.sched_getaffinity(0)), memory // BYTES_PER_WORKER))
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--batches", nargs="+", type=int, default=[1, 64], help="default: 1 64")
    add("--devices", nargs="+", help="default: those of GPU:0 and OPENCL:0 that exist")
    add("--seconds", type=float, default=1, help="for each timing; default: 1")
    add("--no-check", action="store_true", help="do not compare with the CPU")
    add("--no-pytorch", action="store_true", help="time only Millrace")
    add("--pytorch-device", default="cuda", help="default: cuda")
    add("--profile", action="store_true", help="print Millrace's time by op and shape")
    add("--small", action="store_true", help="shrink the models")
    add("--json", type=Path, metavar="FILE", help="default: the last line of output")
    add("--jobs", type=int, default=jobs, help="how many workloads prepare at once")
    add("--patience", type=float, default=150, help="seconds to prepare or time one")
    add("--limit", type=float, default=450, help="seconds for everything")
    options = parser.parse_args()
    if min(options.jobs, *options.batches) < 1:
        parser.error("--jobs and --batches must be at least 1")
    return options


def command(outcome: Outcome, options: argparse.Namespace, folder: Path) -> list[str]:
    model, mode = outcome.workload.split("-")
    timing = [str(options.seconds), ",".join(map(str, options.batches))]
    small = ["small"] if options.small else []
    if outcome.device == PYTORCH:
        script = [sys.executable, "-B", "-u", str(BUNDLE / "torch_worker.py")]
        return [*script, model, mode, options.pytorch_device, *timing, *small]
    return [
        str(BUNDLE / "runtime/bin/java"),
        "--add-modules=jdk.incubator.vector",
        "--enable-native-access=ALL-UNNAMED",
        "-XX:MaxRAMPercentage=50",
        *os.environ.get("MILLRACE_OPTS", "").split(),
        *["-cp", f"{BUNDLE}/classes:{BUNDLE}/lib/*"],
        "dev.millrace.benchmarks.gpu.Worker",
        *[model, mode, outcome.device, *timing, str(folder), *small],
        *([] if options.no_check else ["check"]),
        *(["profile"] if options.profile else []),
    ]


def run_all(outcomes: list[Outcome], options: argparse.Namespace) -> None:
    end = time.monotonic() + options.limit

    def deadline() -> float:
        return float(min(end, time.monotonic() + options.patience))

    for first in range(0, len(outcomes), options.jobs):
        with tempfile.TemporaryDirectory() as scratch:
            workers = [
                Worker(outcome, command(outcome, options, Path(scratch, str(i))))
                for i, outcome in enumerate(outcomes[first : first + options.jobs])
            ]
            try:
                prepared_by = deadline()
                for worker in workers:
                    worker.await_prepared(prepared_by)
                for worker in workers:
                    worker.measure(deadline())
            finally:
                for worker in workers:
                    worker.stop()


def add_failures(outcomes: list[Outcome], devices_were_named: bool) -> None:
    """Adds the failures that no single worker can know of."""
    peers = {each.workload: each for each in outcomes if each.device == PYTORCH}
    ours = [each for each in outcomes if each.device != PYTORCH]
    needs_all = devices_were_named or all(each.absent for each in ours)
    for each in ours:
        if each.absent and needs_all:
            each.failures.append("has no device")
        peer = peers.get(each.workload, each).parameters
        if each.parameters and peer and each.parameters != peer:
            each.failures.append(
                f"has {each.parameters} parameters, and PyTorch {peer}"
            )


def print_table(outcomes: list[Outcome], batches: list[int]) -> None:
    cards = {each.device: each.card or each.absent for each in outcomes}
    for device, card in cards.items():
        print(f"{device}: {card}")
    found = {(each.workload, each.device): each for each in outcomes if not each.absent}
    devices = list(dict.fromkeys(device for _, device in found))
    rows = [["workload", "batch"]]
    for device in devices:
        rows[0] += [f"{device} ms"] + ([] if device == PYTORCH else ["ratio"])
    for workload in dict.fromkeys(workload for workload, _ in found):
        for batch in batches:
            peer = found.get((workload, PYTORCH))
            peer_ms = peer.ms.get(batch) if peer else None
            row = [workload, str(batch)]
            for device in devices:
                outcome = found.get((workload, device))
                ms = outcome.ms.get(batch) if outcome else None
                mark = "FAILED " if outcome and outcome.failures else ""
                row.append(mark + (f"{ms:.3f}" if ms else "-"))
                if device != PYTORCH:
                    row.append(f"{ms / peer_ms:.2f}" if ms and peer_ms else "-")
            rows.append(row)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def main() -> int:
    options = parse_options()
    start = time.monotonic()
    devices = ([] if options.no_pytorch else [PYTORCH]) + (
        options.devices or USUAL_DEVICES
    )
    outcomes = [
        Outcome(name, device) for device in devices for name in options.workloads
    ]
    run_all(outcomes, options)
    add_failures(outcomes, options.devices is not None)

    print()
    print_table(outcomes, options.batches)
    print(f"\nThat took {time.monotonic() - start:.0f} s.")
    for each in outcomes:
        for failure in each.failures:
            print(f"FAILED: {each.workload} on {each.device} {failure}")
    report = json.dumps([dataclasses.asdict(each) for each in outcomes])
    if options.json:
        options.json.write_text(report + "\n")
    else:
        print(report)
    return 1 if any(each.failures for each in outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())
