"""Starts `millrace serve` for the checks that drive it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT.parent / "shared" / "models" / "public"
START_SECONDS = 120


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def install(model: Path, base: Path, version: int) -> Path:
    """Makes a SavedModel appear at once as a version in `base`, which it returns."""
    draft = base / "draft"
    shutil.copytree(model, draft, copy_function=shutil.copyfile)
    draft.chmod(0o755)
    draft.rename(base / str(version))
    return base


def wait_until(condition: Callable[[], object], what: str, seconds: float = 30) -> None:
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, f"Waited {seconds} s for {what}."
        time.sleep(0.05)


class Server:
    """A server on free ports. It starts at once, and `with` waits until it listens.

    `grpc` is its gRPC address, and `rest` the URL of its REST port.
    """

    def __init__(self, *flags: str | Path, java_options: str = "") -> None:
        self.port, self.rest_port = free_port(), free_port()
        self.grpc = f"localhost:{self.port}"
        self.rest = f"http://localhost:{self.rest_port}"
        self._logs = tempfile.TemporaryDirectory()
        self._out, self._err = (
            Path(self._logs.name, "out"),
            Path(self._logs.name, "err"),
        )
        ports = [f"--port={self.port}", f"--rest_api_port={self.rest_port}"]
        options = f"{os.environ.get('MILLRACE_OPTS', '')} {java_options}"
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [ROOT / "millrace", "serve", *ports, *flags],
                stdout=out,
                stderr=err,
                env=os.environ | {"MILLRACE_OPTS": options},
            )

    def stdout(self) -> str:
        return self._out.read_text()

    def stderr(self) -> str:
        return self._err.read_text()

    def __enter__(self) -> Self:
        try:
            wait_until(
                lambda: (
                    "is listening" in self.stdout() or self.process.poll() is not None
                ),
                "the server to listen",
                START_SECONDS,
            )
            assert self.process.poll() is None, (
                f"The server has ended:\n{self.stderr()}"
            )
        except BaseException:
            self.__exit__()
            raise
        return self

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.process.wait(40)

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
