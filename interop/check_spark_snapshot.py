"""Checks that TensorFlow loads the snapshots that the Spark module's ClusterTest writes.

Usage: python interop/check_spark_snapshot.py ROWS SNAPSHOT [ROWS SNAPSHOT ...]
"""

import sys

import tensorflow as tf

SPEC = {
    "id": tf.TensorSpec([], tf.int64),
    "name": tf.TensorSpec([], tf.string),
    "even": tf.TensorSpec([], tf.bool),
    "grid": tf.TensorSpec([2, 2], tf.float32),
    "tokens": tf.TensorSpec([None], tf.int32),
}


def check(rows: int, path: str) -> None:
    dataset = tf.data.Dataset.load(path)
    assert dataset.element_spec == SPEC, dataset.element_spec
    ids = []
    for element in dataset.as_numpy_iterator():
        i = int(element["id"])
        ids.append(i)
        assert element["name"] == f"räd {i}".encode(), element
        assert element["even"] == (i % 2 == 0), element
        assert element["grid"].tolist() == [[i, 0.5], [1, 2]], element
        assert element["tokens"].tolist() == [7] * (i % 3), element
    assert sorted(ids) == list(range(rows)), f"{path} has {len(ids)} elements"
    print(f"TensorFlow read each of the {rows} rows of {path} once.")


if __name__ == "__main__":
    for count, folder in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        check(int(count), folder)
