"""Checks the churn example against Keras, and its export against TensorFlow.

For each seed, the example and the same model in Keras train on the same split, and must reach
nearly the same validation AUC. TensorFlow, and `millrace run` on a Parquet file with nulls, must
then give the same scores from the export. Run it with TensorFlow 2.19 and Keras 3:
python interop/check_churn.py [--seeds 1 2 3]
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# Or TensorFlow looks for a cloud metadata server.
os.environ.setdefault("NO_GCE_CHECK", "true")

import keras
import numpy as np
import tensorflow as tf
from keras import layers

ROOT = Path(__file__).resolve().parent.parent
NUMBERS = ["age", "tenure", "monthly", "calls"]
CATEGORIES = ["plan", "city"]
STRINGS = [*CATEGORIES, "dealer"]

Columns = dict[str, np.ndarray]


def run(*command: str | Path) -> str:
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=600
    )
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def read(file: Path) -> tuple[Columns, np.ndarray]:
    with file.open(encoding="utf-8", newline="") as text:
        rows = list(csv.DictReader(text))
    columns = {
        name: np.array([row[name] or "nan" for row in rows], "f4") for name in NUMBERS
    }
    columns |= {name: np.array([row[name] for row in rows], object) for name in STRINGS}
    return columns, np.array([row["churned"] == "yes" for row in rows], "f4")


def held_out(count: int, seed: int) -> np.ndarray:
    """Returns which rows `Dataset.split(0.2, seed)` sets aside for validation."""
    positions = tf.strings.as_string(tf.range(count))
    bins = tf.strings.to_hash_bucket_strong(positions, 1_000_000, [seed, 0])
    return np.asarray(bins < 200_000)


def encode(columns: Columns, is_training: np.ndarray) -> list[np.ndarray]:
    """Returns what Keras's layers make of the columns: the fixed features, and the hashed ids."""
    parts = []
    for name in NUMBERS:
        values = columns[name]
        is_gap = np.isnan(values)
        scale, buckets = (
            layers.Normalization(axis=None),
            layers.Discretization(num_bins=8),
        )
        for layer in (scale, buckets):
            layer.adapt(values[is_training & ~is_gap])
        parts.append(
            np.stack([np.where(is_gap, 0, np.ravel(scale(values))), is_gap], 1)
        )
        parts.append(np.eye(9)[np.where(is_gap, 8, buckets(values))])
    for name in CATEGORIES:
        lookup = layers.StringLookup(max_tokens=100, output_mode="one_hot")
        lookup.adapt(tf.constant(columns[name][is_training & (columns[name] != "")]))
        parts.append(lookup(tf.constant(columns[name])))
    hashed = layers.Hashing(1000)(tf.constant(columns["dealer"]))
    return [np.concatenate(parts, 1).astype("f4"), np.asarray(hashed)]


def keras_auc(
    columns: Columns, labels: np.ndarray, is_held: np.ndarray, seed: int
) -> float:
    keras.utils.set_random_seed(seed)
    encoded = encode(columns, ~is_held)
    fixed, ids = keras.Input(encoded[0].shape[1:]), keras.Input((), dtype="int64")
    joined = layers.Concatenate()([fixed, layers.Embedding(1000, 4)(ids)])
    hidden = layers.Dropout(0.2)(layers.Dense(32, activation="relu")(joined))
    model = keras.Model([fixed, ids], layers.Dense(1)(hidden))
    model.compile(
        keras.optimizers.Adam(1e-3),
        keras.losses.BinaryCrossentropy(from_logits=True),
        metrics=[keras.metrics.AUC(from_logits=True, name="auc")],
        jit_compile=False,
    )
    share = float(labels[~is_held].mean())
    history = model.fit(
        [part[~is_held] for part in encoded],
        labels[~is_held],
        batch_size=128,
        epochs=50,
        class_weight={0: 0.5 / (1 - share), 1: 0.5 / share},
        validation_data=([part[is_held] for part in encoded], labels[is_held]),
        validation_batch_size=1024,
        callbacks=[keras.callbacks.EarlyStopping("val_auc", patience=5, mode="max")],
        verbose=0,
    )
    return float(max(history.history["val_auc"]))


def tensorflow_scores(export: Path, columns: Columns) -> np.ndarray:
    model = tf.saved_model.load(str(export))
    inputs = {name: tf.constant(values) for name, values in columns.items()}
    return np.asarray(model.signatures["serving_default"](**inputs)["score"])


def check_parquet(out: Path, columns: Columns) -> None:
    """Scores the table with nulls for its gaps, and with strings that training never saw."""
    from check_parquet import find_libraries

    find_libraries()
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {name: values.copy() for name, values in columns.items()}
    for name in STRINGS:
        columns[name][::50] = "never seen"
    gaps = {name: np.isnan(columns[name]) for name in NUMBERS}
    gaps |= {name: columns[name] == "" for name in STRINGS}
    table = pa.table(
        {name: pa.array(columns[name], mask=gaps[name]) for name in columns}
    )
    rows, scores = out / "rows.parquet", out / "scores.parquet"
    pq.write_table(table, rows)
    fills = [f"{name}=NaN" for name in NUMBERS] + [f"{name}=" for name in STRINGS]
    options = [word for fill in fills for word in ("--fill", fill)]
    run(
        ROOT / "millrace",
        "run",
        out / "model",
        "--inputs",
        rows,
        "--output",
        scores,
        *options,
    )
    ours = pq.read_table(scores)["score"].to_numpy()
    theirs = tensorflow_scores(out / "model", columns)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6, equal_nan=False)
    print(
        f"{len(ours)} Parquet rows: scores at most {abs(ours - theirs).max():.1e} apart"
    )


def check(out: Path, seed: int, with_parquet: bool) -> None:
    printed = run(ROOT / "examples/run", "churn", out, "--seed", str(seed))
    ours = float(re.findall(r"validation AUC: (\S+)", printed)[0])
    columns, labels = read(out / "customers.csv")
    is_held = held_out(len(labels), seed)
    exported = keras.metrics.AUC()(
        labels[is_held], tensorflow_scores(out / "model", columns)[is_held]
    )
    theirs = keras_auc(columns, labels, is_held, seed)
    print(f"Validation AUC with seed {seed}: Millrace {ours:.4f}, Keras {theirs:.4f}")
    if not abs(exported - ours) <= 2e-4:
        sys.exit(
            f"The export reaches {exported:.4f} in TensorFlow, so it or the split differs."
        )
    if not abs(ours - theirs) <= 0.01:
        sys.exit("The AUCs are more than 0.01 apart.")
    if not all(
        any((out / "logs" / part).glob("*tfevents*"))
        for part in ("train", "validation")
    ):
        sys.exit("The logs for TensorBoard are missing.")
    if with_parquet:
        check_parquet(out, columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    for number, seed in enumerate(parser.parse_args().seeds):
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder), seed, with_parquet=number == 0)


if __name__ == "__main__":
    main()
