"""Runs each workload on each device in a process of its own, so that a crash ends only that one.

A worker prepares its workload, prints `@ready`, and waits for a line on its standard input before
it times anything. So workers prepare side by side, and each is timed alone. Its other reports are:

    @card TEXT          what the device is
    @absent TEXT        why there is no such device
    @parameters N       the number of trainable parameters
    @checked TEXT       its results agree with the CPU's
    @wrong TEXT         they do not
    @ms BATCH MEDIAN    the time of a call

Any other line is for the user.
"""

import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field


@dataclass
class Outcome:
    """What one worker has reported."""

    workload: str
    device: str
    card: str = ""
    absent: str = ""
    parameters: int = 0
    checked: str = ""
    ms: dict[int, float] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


class Worker:
    def __init__(self, outcome: Outcome, command: list[str]) -> None:
        self.outcome = outcome
        self._started = time.monotonic()
        self._prepared = threading.Event()
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def await_prepared(self, deadline: float) -> None:
        if not self._prepared.wait(deadline - time.monotonic()):
            self._give_up("preparing")

    def measure(self, deadline: float) -> None:
        """Lets the worker time its workload, and waits for it to end."""
        assert self._process.stdin
        self._started = time.monotonic()
        try:
            self._process.stdin.write(b"\n")
        except BrokenPipeError:
            pass  # It has ended already, and its exit status says how.
        try:
            status = self._process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            self._give_up("timing")
            return
        self._reader.join()
        if status != 0:
            self.outcome.failures.append(f"ended with status {status}")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _give_up(self, stage: str) -> None:
        self.stop()
        self.outcome.failures.append(f"ran out of time while {stage}")

    def _read(self) -> None:
        assert self._process.stdout
        for raw in self._process.stdout:
            line = raw.decode(errors="replace").rstrip()
            if line.startswith("@"):
                key, _, value = line[1:].partition(" ")
                self._record(key, value)
            elif not line.startswith("WARNING: Using incubator modules"):
                sys.stdout.write(line + "\n")
        self._prepared.set()

    def _record(self, key: str, value: str) -> None:
        outcome = self.outcome
        if key == "card":
            outcome.card = value
        elif key == "absent":
            outcome.absent = value
        elif key == "parameters":
            outcome.parameters = int(value)
        elif key == "checked":
            outcome.checked = value
            self._say(f"agrees with the CPU: {value}")
        elif key == "wrong":
            outcome.failures.append(f"is wrong: {value}")
            self._say(outcome.failures[-1])
        elif key == "ms":
            batch, median = value.split()
            outcome.ms[int(batch)] = float(median)
            self._say(f"batch {batch} takes {float(median):.3f} ms")
        elif key == "ready":
            self._prepared.set()

    def _say(self, text: str) -> None:
        seconds = time.monotonic() - self._started
        name = f"{self.outcome.workload} on {self.outcome.device}"
        sys.stdout.write(f"{name}, after {seconds:.0f} s: {text}\n")
