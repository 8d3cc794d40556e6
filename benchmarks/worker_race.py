"""Times a Millrace worker against TensorFlow's, driven in turn by one TensorFlow client on loopback.

    python benchmarks/worker_race.py --cli PATH/TO/millrace

TensorFlow's servers, the one in this client included, listen on every interface. On Linux,
`unshare -rn sh -c 'ip link set lo up && COMMAND'` keeps them to a network of their own.
"""

import argparse
import contextlib
import json
import os
import shlex
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf

JOBS = ("millrace", "tensorflow")

TENSORFLOW_WORKER = """
import json, sys
import tensorflow as tf
server = tf.distribute.Server(json.loads(sys.argv[1]), job_name="tensorflow", task_index=0)
print("listening", flush=True)
server.join()
"""

Step = Callable[[], None]


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def serving(command: list[str]) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        try:
            if not any("listening" in line for line in worker.stdout):
                sys.exit(f"{command[0]} did not start")
            yield
        finally:
            worker.terminate()


def small_op(device: str) -> Step:
    """Adds two tensors that are on the worker, and fetches the sum."""
    with tf.device(device):
        x = tf.identity(tf.constant([1.0, 2.0]))

    def step() -> None:
        with tf.device(device):
            y = tf.raw_ops.AddV2(x=x, y=x)
        y.numpy()

    return step


def transfer(device: str, elements: int) -> Step:
    """Sends a tensor to the worker and fetches it back."""
    value = tf.range(elements, dtype=tf.float32)

    def step() -> None:
        # A handle remembers its copies, so each step needs a new one.
        fresh = tf.reshape(value, [-1, 1])
        with tf.device(device):
            echo = tf.identity(fresh)
        if np.asarray(echo)[-1, 0] != value[-1]:
            sys.exit(f"{device} returned wrong data")

    return step


def race(title: str, make: Callable[[str], Step], steps: int, rounds: int) -> None:
    """Alternates between the workers, and drops the first third of the rounds as warm-up."""
    work = {job: make(f"/job:{job}/replica:0/task:0/device:CPU:0") for job in JOBS}
    seconds: dict[str, list[float]] = {job: [] for job in JOBS}
    for number in range(rounds):
        for job in JOBS:
            for _ in range(steps):
                start = time.perf_counter()
                work[job]()
                if number >= rounds // 3:
                    seconds[job].append(time.perf_counter() - start)
    ours, theirs = (statistics.median(seconds[job]) * 1e3 for job in JOBS)
    print(f"{title:<28}{ours:>12.3f}{theirs:>15.3f}{theirs / ours:>10.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cli", required=True, help="the millrace command")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--ops", type=int, default=1000, help="small ops in each round")
    args = parser.parse_args()

    cluster = {job: [free_address()] for job in JOBS}
    text = json.dumps(cluster)
    with (
        serving([*shlex.split(args.cli), "worker", "--cluster", text, "--job", "millrace", "--task", "0"]),
        serving([sys.executable, "-c", TENSORFLOW_WORKER, text]),
    ):
        tf.config.experimental_connect_to_cluster(tf.train.ClusterSpec(cluster), make_master_device_default=False)
        print(f"{'median':<28}{'Millrace ms':>12}{'TensorFlow ms':>15}{'speed-up':>10}")
        race("small op and its value", small_op, args.ops, args.rounds)
        race("100 MB there and back", lambda device: transfer(device, 25_000_000), 1, args.rounds)
    os._exit(0)  # TensorFlow's orderly exit waits for the workers that have just been stopped.


if __name__ == "__main__":
    main()
