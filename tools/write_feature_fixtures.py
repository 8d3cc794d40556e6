"""Records what Keras's preprocessing layers learn and compute, for the tests of `features`.

Run it with TensorFlow 2.19 and Keras 3 installed: python tools/write_feature_fixtures.py
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from keras import layers

PREFIX = (
    Path(__file__).resolve().parent.parent
    / "core/src/test/resources/fixtures/features/keras"
)
RANDOM = np.random.default_rng(0)

Arrays = dict[str, np.ndarray]


def lookups() -> Arrays:
    """Many values are equally frequent, so the order of ties shows."""
    words = [
        "[UNK]",
        "a",
        "B",
        "ab",
        "z",
        "é",
        "Ａ",
        "😀",
        " ",
        *(f"w{i}" for i in range(30)),
    ]
    ids = [-1, 0, -7, 2**40, -(2**62), *range(5, 35)]
    recorded: Arrays = {}
    for name, kind, values, unseen in [
        (
            "strings",
            layers.StringLookup,
            np.array(words, object),
            np.array(["new", ""], object),
        ),
        ("ids", layers.IntegerLookup, np.array(ids), np.array([1000, -2])),
    ]:
        data = np.concatenate([values[:9], RANDOM.choice(values, 150)])
        probes = np.concatenate([values, unseen])
        recorded |= {f"{name}/data": data, f"{name}/probes": probes}
        for label, limit in [("all", None), ("limited", 12)]:
            layer = kind(max_tokens=limit)
            layer.adapt(tf.constant(data))
            recorded[f"{name}/{label}"] = layer(tf.constant(probes)).numpy()
        recorded[f"{name}/hashed"] = layers.Hashing(97)(tf.constant(probes)).numpy()
    return recorded


def normalizations() -> Arrays:
    data = (RANDOM.normal(size=(200, 3)) * [1, 50, 1e-3] + [0, 300, -2e-3]).astype(
        np.float32
    )
    recorded = {"normalization/data": data}
    for name, axis in [("column", None), ("vectors", -1)]:
        layer = layers.Normalization(axis=axis)
        layer.adapt(data)
        recorded[f"normalization/{name}"] = layer(data).numpy()
    return recorded


def boundaries(data: np.ndarray, count: int) -> np.ndarray:
    layer = layers.Discretization(num_bins=count)
    layer.adapt(data)
    return np.array(layer.bin_boundaries, np.float32)


def buckets() -> Arrays:
    skewed = RANDOM.lognormal(size=2345).astype(np.float32)
    recorded = {"buckets/data": skewed}
    for size in [3, 50, 150, 2345]:
        for count in [2, 7, 10]:
            recorded[f"buckets/{size}/{count}"] = boundaries(skewed[:size], count)
    # The test computes these values too, so that they need not be stored.
    long = (np.arange(100_000) * 7919 % 100_003 + np.arange(100_000) // 5).astype(
        np.float32
    )
    recorded["buckets/long"] = boundaries(long, 8)
    probes = np.array([[-5, -1, -0.5, -0.0], [0, 2.4, 2.5, 1e30]], np.float32)
    given = layers.Discretization(bin_boundaries=[-1, 0, 2.5])
    return recorded | {"buckets/probes": probes, "buckets/given": given(probes).numpy()}


if __name__ == "__main__":
    arrays = lookups() | normalizations() | buckets()
    # A checkpoint is a file of named tensors that Millrace reads.
    tf.raw_ops.SaveV2(
        prefix=str(PREFIX),
        tensor_names=list(arrays),
        shape_and_slices=[""] * len(arrays),
        tensors=[tf.constant(value) for value in arrays.values()],
    )
