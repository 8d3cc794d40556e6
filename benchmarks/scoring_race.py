"""Times `millrace run` against pandas with TensorFlow, from CSV to CSV and from Parquet to Parquet.

    python benchmarks/scoring_race.py [--rounds N] [--only TEXT] [--folder FOLDER]

Whole processes take turns, and each figure is the median of the rounds. pandas reads the whole file
at once with pyarrow, its quickest engine. The second ratio leaves out the time that Python takes to
start, import and exit, and none of Millrace's.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tables

MILLRACE = Path(__file__).parent.parent / "millrace"
FILES = {
    "small": ("narrow", 100),
    "long": ("narrow", 1_000_000),
    "wide": ("wide", 20_000),
}
FORMATS = ("csv", "parquet")


def read(file: str | Path) -> Any:
    import pandas as pd

    reader = pd.read_csv if Path(file).suffix == ".csv" else pd.read_parquet
    return reader(file, engine="pyarrow")


def score_with_pandas(kind: str, model: str, rows: str, output: str) -> None:
    """Prints the seconds that it took after the imports."""
    import pandas as pd
    import pyarrow.csv
    import pyarrow.parquet  # noqa: F401
    import tensorflow  # noqa: F401

    start = time.perf_counter()
    frame = read(rows)
    scores = pd.DataFrame(tables.predict(model, tables.inputs_of(kind, frame)))
    scores.insert(0, "id", frame["id"])
    if output.endswith(".csv"):
        scores.to_csv(output, index=False)
    else:
        scores.rename(columns=str).to_parquet(output, index=False)
    print(time.perf_counter() - start)


def write_files(kind: str, count: int, model: Path, rows: Path) -> None:
    import pyarrow
    import pyarrow.csv
    import pyarrow.parquet

    tables.save_model(kind, model)
    table = pyarrow.Table.from_pandas(tables.table(kind, count))
    if rows.suffix == ".csv":
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(table, rows, options)
    else:
        pyarrow.parquet.write_table(table, rows)


def numbers(file: Path) -> Any:
    """Millrace writes a row's scores to Parquet as one list, and pandas as columns."""
    columns = read(file).items()
    return np.column_stack([np.array(column.tolist()) for _, column in columns])


def timed(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    return time.perf_counter() - start, output


def race(name: str, folder: Path, rounds: int) -> None:
    rows = folder / name
    kind, count = FILES[rows.stem]
    model = folder / rows.stem
    if not rows.exists():
        write_files(kind, count, model, rows)
    ours, theirs = rows.with_stem("millrace"), rows.with_stem("pandas")
    seconds = []
    for _ in range(rounds):
        own, _ = timed(
            MILLRACE, "run", model, "--inputs", rows, "--keep", "id", "--output", ours
        )
        whole, work = timed(
            sys.executable, __file__, "--peer", kind, model, rows, theirs
        )
        seconds.append((own, whole, float(work)))
    np.testing.assert_allclose(numbers(ours), numbers(theirs), rtol=0, atol=1e-5)
    own, whole, bare = (
        statistics.median(column) for column in zip(*seconds, strict=True)
    )
    label = f"{name}: {count:,} rows, {rows.stat().st_size / 1e6:.2f} MB"
    row = f"{own:8.2f} {whole:8.2f} {whole / own:6.2f} {bare:11.2f} {bare / own:6.2f}"
    print(f"{label:40} {row}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--only", default="", help="run the rows whose name holds this text"
    )
    parser.add_argument(
        "--folder", type=Path, help="keep the files here, for the next run"
    )
    parser.add_argument("--peer", nargs=4, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        score_with_pandas(*args.peer)
        return
    timed(MILLRACE, "--version")  # It may have to be built.
    print(
        f"{'seconds':40} {'Millrace':>8} {'pandas':>8} {'ratio':>6} {'no imports':>11} {'ratio':>6}"
    )
    with tempfile.TemporaryDirectory() as scratch:
        names = [f"{name}.{suffix}" for suffix in FORMATS for name in FILES]
        for name in (name for name in names if args.only in name):
            race(name, args.folder or Path(scratch), args.rounds)


if __name__ == "__main__":
    tables.enter_environment()
    main()
