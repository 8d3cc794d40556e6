#!/usr/bin/env python3
"""Selects the float32 cases of the ops that the OpenCL device runs.

    conformance/device_cases.py CASES OUT

CASES and OUT are folders of `*.jsonl.gz`.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

RUNNER = Path(__file__).parent / "run"
BESIDE_FLOATS = {"bool", "int16", "int32", "int64"}  # Masks, indices and axes.
INTEGERS = BESIDE_FLOATS - {"bool"}
FINDS_POSITIONS = {"ArgMax", "ArgMin"}


def device_ops() -> set[str]:
    """Cast is left out: one that changes no dtype, or that truncates, stays on the CPU."""
    listing = subprocess.check_output([RUNNER, "--device", "OPENCL:0", "--ops"], text=True)
    return set(listing.split()) - {"Cast"}


def is_float32(case: dict[str, Any]) -> bool:
    feeds = {tensor["dtype"] for tensor in case["feeds"].values()}
    results = {tensor["dtype"] for tensor in case["expect"].get("tensors", [])}
    if case["op"] in FINDS_POSITIONS:
        return "float32" in feeds and results <= {"int32", "int64"}
    if case["op"].startswith("Stateless"):
        feeds -= {"uint64"}  # A key and a counter.
    return "float32" in feeds | results and feeds | results <= BESIDE_FLOATS | {"float32"} and not results & INTEGERS


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    source, target = map(Path, sys.argv[1:])
    target.mkdir(parents=True, exist_ok=True)
    ops = device_ops()
    for path in sorted(source.glob("*.jsonl.gz")):
        with gzip.open(path, "rt") as lines:
            chosen = [line for line in lines if (case := json.loads(line))["op"] in ops and is_float32(case)]
        if chosen:
            with gzip.open(target / path.name, "wt") as out:
                out.writelines(chosen)


if __name__ == "__main__":
    main()
