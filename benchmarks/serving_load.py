"""Puts `millrace serve` under lasting load, in a heap of 512 MB, and fails if it suffers.

    python benchmarks/serving_load.py soak [--seconds N]
    python benchmarks/serving_load.py overload CASE

In the soak, four clients call a network of four dense layers without pause. A new version appears
every 10 seconds, and every other one is damaged or is copied in slowly. Each answer is compared
with NumPy's for the version that gave it. Overload sends requests at ten times the measured
capacity for 15 seconds, whatever the answers; its case is a folder with `model` and `inputs.npz`.
Both need `tensorflow-serving-api`.
"""

import argparse
import collections
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from serving_race import PREDICT, request_of
from tensorflow_serving.apis import predict_pb2

sys.path.append(str(Path(__file__).parent.parent / "interop"))
from serving_process import Server

WIDTH, ROWS, NETWORKS, CLIENTS = 512, 32, 3, 4
PERIOD = 10
SLACK_MIB = np.array([3, 20])  # For the live heap, and for the process.
HEAP = "-Xmx512m -XX:MarkSweepDeadRatio=0"  # A full collection leaves no garbage.
VARIABLES = "variables/variables.data-00000-of-00001"
INPUTS = np.random.default_rng(0).normal(size=(ROWS, 1, WIDTH)).astype(np.float32)


def save_network(folder: Path, seed: int) -> Any:
    """Returns its answers to INPUTS."""
    rng = np.random.default_rng(seed)
    matrices = [
        rng.normal(size=(WIDTH, n)) / WIDTH**0.5 for n in (WIDTH, WIDTH, WIDTH, 8)
    ]
    module = tf.Module()
    module.weights = [tf.Variable(matrix.astype(np.float32)) for matrix in matrices]

    def serve(x: Any) -> Any:
        for matrix in module.weights:
            x = tf.tanh(x @ matrix)
        return {"y": x}

    spec = tf.TensorSpec([None, WIDTH])
    tf.saved_model.save(
        module, str(folder), tf.function(serve).get_concrete_function(spec)
    )
    answers = INPUTS
    for matrix in matrices:
        answers = np.tanh(answers @ matrix)
    return answers


def publish(network: Path, folder: Path, version: int) -> bool:
    """Copies a version in, in one of several ways, and tells whether it is good."""
    data = (network / VARIABLES).read_bytes()
    middle = len(data) // 2
    way = version // 2 % 4 if version % 2 == 0 else None
    shutil.copytree(network, folder, ignore=shutil.ignore_patterns("*.data-*"))
    if way == 0:
        data = data[:middle] + bytes(64) + data[middle + 64 :]
    elif way == 1:
        data = data[:middle]
    elif way == 2:
        (folder / "saved_model.pb").write_bytes(b"damage")
    elif way == 3:
        (folder / VARIABLES).write_bytes(data[:middle])
        time.sleep(3)
    (folder / VARIABLES).write_bytes(data)
    return way in (None, 3)


def memory_mib(server: Server) -> tuple[float, float]:
    """Returns what the heap holds after a full collection, and the resident size."""
    jcmd = Path(f"/proc/{server.process.pid}/exe").resolve().with_name("jcmd")
    subprocess.run(
        [jcmd, str(server.process.pid), "GC.run"], check=True, capture_output=True
    )
    time.sleep(0.5)  # The meter hears of a collection a moment later.
    with urllib.request.urlopen(f"{server.rest}/monitoring/prometheus/metrics") as page:
        live = re.findall(
            r"^jvm_gc_live_data_size_bytes\S* (\S+)", page.read().decode(), re.MULTILINE
        )
    resident = re.findall(
        r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text()
    )
    return float(live[0]) / 2**20, int(resident[0]) / 1024


def p99_ms(seconds: list[float]) -> float:
    return float(np.percentile(seconds, 99)) * 1000


class Clients:
    """Threads that call without pause, and check each answer."""

    def __init__(self, server: Server, answers: list[Any]) -> None:
        self.answers = answers
        self.times: list[float] = []
        self.faults: list[str] = []
        self.versions: set[int] = set()
        self.call = grpc.insecure_channel(server.grpc).unary_unary(PREDICT)
        for _ in range(CLIENTS):
            threading.Thread(target=self.keep_calling, daemon=True).start()

    def keep_calling(self) -> None:
        requests = []
        for row in INPUTS:
            request = predict_pb2.PredictRequest(
                inputs={"x": tf.make_tensor_proto(row)}
            )
            request.model_spec.name = "model"
            requests.append(request.SerializeToString())
        rng = np.random.default_rng()
        while True:
            row = int(rng.integers(ROWS))
            start = time.perf_counter()
            try:
                response = predict_pb2.PredictResponse.FromString(
                    self.call(requests[row])
                )
            except grpc.RpcError as error:
                self.faults.append(str(error))
                continue
            self.times.append(time.perf_counter() - start)
            version = response.model_spec.version.value
            self.versions.add(version)
            expected = self.answers[version % NETWORKS][row, 0]
            if (
                not np.abs(np.array(response.outputs["y"].float_val) - expected).max()
                < 1e-4
            ):
                self.faults.append(
                    f"Version {version} gave a wrong answer for row {row}."
                )

    def take_times(self) -> list[float]:
        times, self.times = self.times, []
        return times


def soak(seconds: int, folder: Path) -> None:
    answers = [save_network(folder / f"network{n}", n) for n in range(NETWORKS)]
    base = folder / "model"
    publish(folder / "network1", base / "1", 1)
    good = {1}
    with Server(
        "--model_name=model", f"--model_base_path={base}", java_options=HEAP
    ) as server:
        clients = Clients(server, answers)
        time.sleep(2 * PERIOD)
        clients.take_times()
        time.sleep(2 * PERIOD)
        steady = p99_ms(clients.take_times())
        periods, memory = [], []
        for version in range(2, 2 + seconds // PERIOD):
            end = time.monotonic() + PERIOD
            if publish(
                folder / f"network{version % NETWORKS}", base / str(version), version
            ):
                good.add(version)
            shutil.rmtree(base / str(version - 4), ignore_errors=True)
            time.sleep(end - time.monotonic())
            periods.append(clients.take_times())
            if len(periods) % (seconds // PERIOD // 6) == 0:
                memory.append(memory_mib(server))
        faults = list(clients.faults)
    swapping = p99_ms([each for period in periods for each in period])
    thirds = [np.median(third, axis=0) for third in np.array_split(np.array(memory), 3)]
    print(f"{sum(map(len, periods)):,} calls, {len(faults)} wrong or failed")
    print(f"{len(periods)} new versions, of which {len(good) - 1} were good")
    print(
        f"p99 {steady:.2f} ms when steady, {swapping:.2f} ms with new versions,",
        end=" ",
    )
    print(f"{max(map(p99_ms, periods)):.2f} ms in the worst {PERIOD} s")
    print(
        "live / resident MiB by third:",
        ", ".join(f"{a:.0f} / {b:.0f}" for a, b in thirds),
    )
    assert not faults, faults[0]
    assert clients.versions == good, f"Served {clients.versions}, but {good} were good."
    assert swapping <= 3 * steady
    assert (thirds[2] <= thirds[1] + SLACK_MIB).all(), "Memory grows."


def closed_loop(
    call: Callable[[], object], clients: int, seconds: float
) -> list[float]:
    end = time.perf_counter() + seconds

    def client(_: int) -> list[float]:
        times = []
        while (start := time.perf_counter()) < end:
            call()
            times.append(time.perf_counter() - start)
        return times

    with ThreadPoolExecutor(clients) as pool:
        return [each for times in pool.map(client, range(clients)) for each in times]


def overload(case: Path, seconds: int) -> None:
    request = request_of(case).SerializeToString()
    times: dict[str, list[float]] = collections.defaultdict(list)

    def note(start: float, call: Any) -> None:
        times[call.code().name].append(time.perf_counter() - start)

    flags = "--model_name=model", f"--model_base_path={case / 'model'}"
    with Server(*flags, java_options=HEAP) as server:
        predict = grpc.insecure_channel(server.grpc).unary_unary(PREDICT)
        call = partial(predict, request)
        closed_loop(call, CLIENTS, 5)
        before = closed_loop(call, CLIENTS, 5)
        rate = 10 * len(before) / 5
        count = int(rate * seconds)
        start = time.perf_counter()
        for sent in range(count):
            time.sleep(max(0, start + sent / rate - time.perf_counter()))
            predict.future(request).add_done_callback(
                partial(note, time.perf_counter())
            )
        end = time.perf_counter()
        while sum(map(len, times.values())) < count:
            time.sleep(0.005)
        drained = time.perf_counter() - end
        after = closed_loop(call, CLIENTS, 2)
        errors = server.stderr()
    print(f"capacity {rate / 10:,.0f}/s; sent {count / (end - start):,.0f}/s")
    for status, each in sorted(times.items()):
        print(f"{status}: {len(each) / (end - start):,.0f}/s,", end=" ")
        print(f"median {1000 * np.median(each):.0f} ms, p99 {p99_ms(each):.0f} ms")
    print(
        f"last answer {drained:.2f} s after the last request; then {len(after) / 2:,.0f}/s,",
        end=" ",
    )
    print(f"p99 {p99_ms(after):.0f} ms against {p99_ms(before):.0f} ms before")
    assert drained < 2, "Requests were left waiting."
    assert set(times) == {"OK", "RESOURCE_EXHAUSTED"}
    assert "OutOfMemory" not in errors and "heap" not in errors, errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["soak", "overload"])
    parser.add_argument("case", nargs="?", type=Path)
    parser.add_argument("--seconds", type=int)
    options = parser.parse_args()
    if options.kind == "overload":
        overload(options.case.resolve(), options.seconds or 15)
    else:
        with tempfile.TemporaryDirectory() as folder:
            soak(options.seconds or 600, Path(folder))


if __name__ == "__main__":
    main()
