"""Times `millrace serve` against a Python gRPC server around TensorFlow.

    python benchmarks/serving_race.py [--clients N] [--rounds N] CASE...

A case is a folder with `model` and `inputs.npz`. The load generator is nghttp2's h2load, whose
clients each send one Predict request after another, on the cores that the server has too. The
servers take turns, and each figure is that of the round with the median rate. Python gets the
number of threads that is best for it. It needs `tensorflow-serving-api`.
"""

import argparse
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

sys.path.append(str(Path(__file__).parent.parent / "interop"))
from serving_process import Server, free_port

PREDICT = "/tensorflow.serving.PredictionService/Predict"
PYTHON_THREADS = (1, 2, 4, 16)
WARM_UP_SECONDS = 60


class Round(NamedTuple):
    rate: float
    p99_ms: float


def serve_with_python(model: str, port: str, threads: str) -> None:
    loaded = tf.saved_model.load(model)
    function = loaded.signatures["serving_default"]

    def predict(request: Any, _context: Any) -> Any:
        inputs = {
            name: tf.constant(tf.make_ndarray(x)) for name, x in request.inputs.items()
        }
        response = predict_pb2.PredictResponse()
        for name, value in function(**inputs).items():
            response.outputs[name].CopyFrom(tf.make_tensor_proto(value.numpy()))
        return response

    servicer = prediction_service_pb2_grpc.PredictionServiceServicer()
    servicer.Predict = predict
    server = grpc.server(ThreadPoolExecutor(int(threads)))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(
        servicer, server
    )
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()


def request_of(case: Path) -> Any:
    request = predict_pb2.PredictRequest()
    request.model_spec.name = "model"
    for name, value in np.load(case / "inputs.npz").items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
    return request


def checked_answer_size(port: int, case: Path) -> int:
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        response = stub.Predict(request_of(case), timeout=120, wait_for_ready=True)
    for name, expected in np.load(case / "expected.npz").items():
        np.testing.assert_allclose(
            tf.make_ndarray(response.outputs[name]), expected, 1e-3, 1e-3
        )
    return int(response.ByteSize())


def load(port: int, case: Path, clients: int, seconds: int) -> Round:
    answer_bytes = checked_answer_size(port, case) + 5
    message = request_of(case).SerializeToString()
    with tempfile.TemporaryDirectory() as folder:
        body, log = Path(folder, "body"), Path(folder, "log")
        body.write_bytes(struct.pack(">BI", 0, len(message)) + message)
        command = [
            "h2load",
            f"-c{clients}",
            f"-D{seconds}",
            f"-d{body}",
            f"--log-file={log}",
        ]
        command += ["-H", "content-type: application/grpc", "-H", "te: trailers"]
        command += [f"http://127.0.0.1:{port}{PREDICT}"]
        report = subprocess.run(
            command, check=True, capture_output=True, text=True
        ).stdout
        micros = np.loadtxt(log, ndmin=2)[:, 2]
    # gRPC's errors are HTTP's successes, but they have no body.
    received = int(report.split(") data")[0].rsplit("(", 1)[1])
    assert received >= answer_bytes * len(micros), f"Some requests failed:\n{report}"
    return Round(len(micros) / seconds, float(np.percentile(micros, 99)) / 1000)


def race(case: Path, options: argparse.Namespace) -> None:
    ports = {threads: free_port() for threads in PYTHON_THREADS}
    pythons = [
        subprocess.Popen(
            [
                sys.executable,
                __file__,
                "--python",
                case / "model",
                str(port),
                str(threads),
            ],
            stderr=subprocess.DEVNULL,
        )
        for threads, port in ports.items()
    ]
    try:
        with Server(
            "--model_name=model", f"--model_base_path={case / 'model'}"
        ) as server:
            for port in ports.values():
                checked_answer_size(port, case)
            threads = max(
                ports, key=lambda n: load(ports[n], case, options.clients, 2).rate
            )
            load(server.port, case, options.clients, WARM_UP_SECONDS)
            rounds = [
                [
                    load(port, case, options.clients, options.seconds)
                    for port in (ports[threads], server.port)
                ]
                for _ in range(options.rounds)
            ]
    finally:
        for process in pythons:
            process.kill()
    theirs, ours = (sorted(side)[len(side) // 2] for side in zip(*rounds, strict=True))
    print(
        f"{case.name}: Python with {threads} threads {theirs.rate:,.0f}/s, p99"
        f" {theirs.p99_ms:.1f} ms; Millrace {ours.rate:,.0f}/s, p99 {ours.p99_ms:.1f} ms;"
        f" speed-up {ours.rate / theirs.rate:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--python", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.python:
        serve_with_python(*options.python)
    for case in options.cases:
        race(case.resolve(), options)


if __name__ == "__main__":
    main()
