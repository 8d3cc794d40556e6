"""Checks that TensorFlow reads the datasets and TFRecords that Millrace writes, and the reverse,
and that Millrace runs Python's pipelines over files as TensorFlow does.

Run it with an interpreter that has TensorFlow 2.19: python interop/check_snapshots.py
Other arguments go to unittest.
"""

import gzip
import os
import shlex
import subprocess
import tempfile
import unittest
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("NO_GCE_CHECK", "true")  # Or TensorFlow looks for a cloud metadata server.

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.core.protobuf import error_codes_pb2  # noqa: E402
from tensorflow.python.data.experimental.ops import compression_ops, matching_files  # noqa: E402
from tensorflow.python.data.ops import save_op  # noqa: E402

Dataset = tf.data.Dataset
ROOT = Path(__file__).resolve().parent.parent
# The command that runs a Java source file against Millrace.
RUN = shlex.split(os.environ.get("MILLRACE_RUN", "")) or [str(ROOT / "examples/run")]
SCRATCH = tempfile.TemporaryDirectory()
THEIRS, OURS = (Path(SCRATCH.name, name) for name in ("theirs", "ours"))
COMPRESSIONS = {"NONE": "", "GZIP": "GZIP", "ZLIB": "ZLIB", "SNAPPY": "SNAPPY"}
RECORDS = [b"first", b"", bytes(range(256)), np.random.default_rng(1).bytes(100_000) * 4]
FEATURES = {
    "x": tf.io.FixedLenFeature([2], tf.float32),
    "text": tf.io.FixedLenFeature([], tf.string),
    "ids": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    "tags": tf.io.VarLenFeature(tf.string),
}


def plain(dataset: Dataset) -> list[Any]:
    def describe(tensor: tf.Tensor) -> tuple[Any, ...]:
        return tensor.dtype.name, tensor.shape.as_list(), np.asarray(tensor.numpy()).tolist()

    flat = (tf.nest.flatten(element, expand_composites=True) for element in dataset)
    return [[describe(part) for part in parts if part is not None] for parts in flat]


def nested() -> Dataset:
    def element(i: tf.Tensor) -> Any:
        numbers = tf.range(i % 4)
        ragged = tf.RaggedTensor.from_row_lengths(tf.strings.as_string(numbers), [0, i % 4])
        kinds = (tf.bool, tf.uint8, tf.int32, tf.float16, tf.float64, tf.complex64)
        casts = tuple(tf.cast(numbers, dtype) for dtype in kinds)
        sparse = tf.SparseTensor([[i, 1]], [2.5], [9, 2])
        return i, {"é": casts, "ragged": ragged, "Z": {"sparse": sparse, "none": None}}

    return Dataset.range(9).map(element)


def example(i: int) -> bytes:
    message = tf.train.Example()
    features = message.features.feature
    features["x"].float_list.value.extend([i, 0.5])
    features["text"].bytes_list.value.append(("naïve" * (i if i < 4 else 100_000)).encode())
    features["ids"].int64_list.value.extend(range(i))
    features["tags"].bytes_list.value.extend([b"tag"] * (i % 3))
    return message.SerializeToString()


def file(content: bytes) -> str:
    path = THEIRS / f"{zlib.crc32(content)}.in"
    path.write_bytes(content)
    return str(path)


def csv(content: bytes, defaults: list[Any], **options: Any) -> Dataset:
    return tf.data.experimental.CsvDataset(file(content), defaults, **options)


def parsed(features: dict[str, Any]) -> Dataset:
    batches = Dataset.from_tensor_slices([example(i) for i in range(4)]).batch(3)
    return batches.apply(tf.data.experimental.parse_example_dataset(features, 2))


def round_trip(dataset: Dataset) -> Dataset:
    compressed = dataset.map(lambda *e: compression_ops.compress(e))
    return compressed.map(lambda c: compression_ops.uncompress(c, dataset.element_spec))


LINES = b"one\r\n\nt\rwo\nlast"
MISTAKES = b'1,a\n2\n3,b,c\nx,d\n4,e"\n5,"f"g"\n\n,h\n6,"i\n'
PIPELINES: dict[str, Callable[[], Dataset]] = {
    "records": lambda: tf.data.TFRecordDataset([str(THEIRS / "GZIP.tfrecord")] * 2, "GZIP"),
    "records_wrongly_compressed": lambda: tf.data.TFRecordDataset(str(THEIRS / "GZIP.tfrecord")),
    "records_cut": lambda: tf.data.TFRecordDataset(
        [file((THEIRS / "NONE.tfrecord").read_bytes()[:50])] * 2
    ).ignore_errors(),
    "records_missing": lambda: tf.data.TFRecordDataset(str(THEIRS / "missing")),
    "lines": lambda: tf.data.TextLineDataset([file(LINES), file(b""), file(b"a\n\r")]),
    "lines_gzip": lambda: tf.data.TextLineDataset(file(gzip.compress(LINES) * 2), "GZIP"),
    "fixed": lambda: tf.data.FixedLengthRecordDataset(file(b"HHaaabbbF"), 3, 2, 1),
    "fixed_zlib": lambda: tf.data.FixedLengthRecordDataset(
        file(zlib.compress(b"HHaaabbbFFFF")), 3, 2, 4, compression_type="ZLIB"
    ),
    "fixed_uneven": lambda: tf.data.FixedLengthRecordDataset(file(b"aaab"), 3),
    "csv": lambda: csv(b'n,s,f\r\n1,"a,""b""\n",2.5\r,NA,\n3,"",1e3',
                       [[7], ["none"], [0.5]], header=True, na_value="NA"),
    "csv_selected": lambda: csv(b'1;"a;2\n3;b;4;5\n', [tf.int64, tf.float64], field_delim=";",
                                use_quote_delim=False, select_cols=[0, 2]),
    "csv_excluded": lambda: csv(b"1,a,2,\n", [tf.int32, "empty"], exclude_cols=[0, 1]),
    "csv_mistake": lambda: csv(MISTAKES, [tf.int32, tf.string]),
    "csv_mistakes_ignored": lambda: csv(
        MISTAKES + b'7,"j"\n8,k', [tf.int32, tf.string]
    ).ignore_errors(),
    "csv_without_header": lambda: csv(b"", [0], header=True),
    "matching": lambda: matching_files.MatchingFilesDataset([f"{THEIRS}/*.tfrecord"]),
    "matching_nothing": lambda: matching_files.MatchingFilesDataset([f"{THEIRS}/*.none"]),
    "parse": lambda: parsed({
        **FEATURES,
        "absent": tf.io.FixedLenFeature([], tf.int64, 7),
        "padded": tf.io.FixedLenSequenceFeature([], tf.float32, True),
        "short": tf.io.RaggedFeature(tf.string, "tags2"),
    }),
    "parse_missing": lambda: parsed({"absent": tf.io.FixedLenFeature([], tf.int64)}),
    "load": lambda: Dataset.load(str(THEIRS / "saved_GZIP"), compression="GZIP"),
    "load_one_shard": lambda: Dataset.load(
        str(THEIRS / "saved_NONE"), reader_func=lambda all: all.skip(1).flat_map(lambda x: x)
    ),
    "snapshot": lambda: nested().snapshot(tempfile.mkdtemp(dir=THEIRS)).repeat(2),
    "compress": lambda: round_trip(nested()),
}


def outcome(dataset: Dataset) -> tuple[str, list[Any] | None]:
    try:
        return "OK", plain(dataset)
    except tf.errors.OpError as error:
        return error_codes_pb2.Code.Name(error.error_code), None


def load(folder: Path, compression: str = "") -> Dataset:
    return Dataset.load(str(folder), compression=compression or None)


def setUpModule() -> None:
    THEIRS.mkdir()
    for name, compression in COMPRESSIONS.items():
        nested().save(str(THEIRS / f"saved_{name}"), compression, lambda i, _: i % 2)
        tf.raw_ops.DatasetToTFRecord(
            input_dataset=Dataset.from_tensor_slices(RECORDS)._variant_tensor,
            filename=str(THEIRS / f"{name}.tfrecord"),
            compression_type=compression,
        )
    for name, pipeline in PIPELINES.items():
        # Millrace hands back the elements by saving them.
        saving = save_op._SaveDataset(pipeline(), str(OURS / name), None, None).map(lambda *_: "")
        (THEIRS / f"{name}.graph").write_bytes(saving._as_serialized_graph().numpy())
    command = [*RUN, str(ROOT / "interop/SnapshotSamples.java"), str(THEIRS), str(OURS)]
    subprocess.run(command, check=True, cwd=ROOT)


class Snapshots(unittest.TestCase):
    def assert_same(self, actual: Dataset, expected: Dataset) -> None:
        self.assertEqual(actual.element_spec, expected.element_spec)
        self.assertEqual(plain(actual), plain(expected))

    def test_tensorflow_reads_our_records(self) -> None:
        for name, compression in COMPRESSIONS.items():
            with self.subTest(name):
                ours = records(OURS / f"{name}.tfrecord", compression)
                parse = tf.train.Example.FromString
                self.assertEqual(list(map(parse, ours)), [parse(example(i)) for i in range(5)])

    def test_we_read_tensorflows_records(self) -> None:
        for name, compression in COMPRESSIONS.items():
            with self.subTest(name):
                self.assertEqual(records(OURS / f"{name}.copy", compression), RECORDS)

    def test_tensorflow_loads_what_we_save(self) -> None:
        batches = Dataset.from_tensor_slices([example(i) for i in range(5)]).batch(2)
        features = batches.map(lambda batch: tf.io.parse_example(batch, FEATURES))
        expected = features.map(lambda e: (e["x"] > 1, e))
        for name, compression in COMPRESSIONS.items():
            with self.subTest(name):
                self.assert_same(load(OURS / f"parsed_{name}", compression), expected)
                self.assert_same(load(OURS / f"empty_{name}", compression), Dataset.range(0))

    def test_tensorflow_loads_our_shards(self) -> None:
        in_turn = Dataset.load(
            str(OURS / "sharded"), reader_func=lambda all: all.interleave(lambda x: x, 3)
        )
        self.assert_same(in_turn, Dataset.range(10))

    def test_we_load_what_tensorflow_saves(self) -> None:
        for name, compression in COMPRESSIONS.items():
            with self.subTest(name):
                self.assert_same(load(OURS / f"copied_{name}", compression), nested())

    def test_we_run_tensorflows_pipelines(self) -> None:
        for name, pipeline in PIPELINES.items():
            with self.subTest(name):
                code, elements = outcome(pipeline())
                status = (OURS / f"{name}.graph.status").read_text()
                self.assertEqual(status.split()[0], code, status)
                if elements is not None:
                    self.assertEqual(plain(load(OURS / name)), elements)


def records(path: Path, compression: str) -> list[bytes]:
    # Python's own class does not let the name SNAPPY through.
    handle = tf.raw_ops.TFRecordDataset(
        filenames=str(path), compression_type=compression, buffer_size=0
    )
    dataset = tf.data.experimental.from_variant(handle, tf.TensorSpec([], tf.string))
    return list(dataset.as_numpy_iterator())


if __name__ == "__main__":
    unittest.main()
