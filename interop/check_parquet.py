"""Checks that `millrace run` reads the Parquet files of pyarrow and Spark, and they read its own.

python interop/check_parquet.py           pyarrow
python interop/check_parquet.py --long    also Spark, and ten million rows under -Xmx256m
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from parquet_tables import ROOT, arrow_table, spark_frame, start_spark

sys.path.append(str(ROOT / "benchmarks"))
import tables

LONG = "--long" in sys.argv
MANY = 10_000_000
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "millrace"
DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint32",
    "int32",
    "int64",
    "uint64",
    "float16",
    "float64",
]


def find_libraries() -> None:
    """The short check does without Spark, which is a large download."""
    if LONG:
        tables.enter_environment()
        return
    package = next(name for name in tables.PACKAGES if name.startswith("pyarrow"))
    folder = CACHE / package.replace("==", "-")
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
        subprocess.run([*pip, "--target", str(folder), package], check=True)
    sys.path.append(str(folder))


def save_model(folder: Path) -> None:
    import tensorflow as tf

    def double(x: Any) -> dict[str, Any]:
        return {"y": 2 * x}

    def every_type(x: Any) -> dict[str, Any]:
        outputs = {name: tf.cast(x[:, 0] % 100, name) for name in DTYPES}
        words = tf.strings.as_string(tf.cast(x, tf.int32))
        return outputs | {"one": x[:, :1], "grid": tf.stack([x, x], 1), "words": words}

    spec = tf.TensorSpec([None, 3], tf.float32)
    signatures = {
        name: tf.function(body).get_concrete_function(spec)
        for name, body in {"serving_default": double, "types": every_type}.items()
    }
    tf.saved_model.save(tf.Module(), str(folder), signatures)


class Case(unittest.TestCase):
    model: Path

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.folder / "scores.parquet"

    def score(self, rows: Path, keep: list[str], *options: str) -> Any:
        import pyarrow.parquet as pq

        names = ",".join(keep)
        files = ["--inputs", str(rows), "--output", str(self.output)]
        subprocess.run(
            [ROOT / "millrace", "run", self.model, *files, *options, "--keep", names],
            check=True,
            env=os.environ | {"MILLRACE_OPTS": "-Xmx256m"},
        )
        return pq.read_table(self.output, page_checksum_verification=True)

    def check(self, scores: Any, expected: Any, x: Any) -> None:
        """The kept columns must have the values and types that pyarrow finds in the input."""
        for name in expected.column_names:
            self.assertEqual(scores[name].type, expected[name].type, name)
            self.assertTrue(scores[name].equals(expected[name]), name)
        np.testing.assert_array_equal(matrix(scores["y"]), 2 * x)


def matrix(column: Any) -> Any:
    return column.combine_chunks().flatten().to_numpy().reshape(-1, 3)


def flattened(table: Any) -> Any:
    return table.flatten().flatten()


class Arrow(Case):
    def test_every_type_in_every_layout(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        plain: dict[str, Any] = {"use_dictionary": False}
        deltas = dict.fromkeys(["id", "i32", "i64", "u64"], "DELTA_BINARY_PACKED") | {
            "text": "DELTA_BYTE_ARRAY",
            "fixed": "DELTA_BYTE_ARRAY",
            "bytes": "DELTA_LENGTH_BYTE_ARRAY",
            "flag": "RLE",
        }
        split = ["id", "i32", "f16", "f32", "f64", "price", "fixed"]
        layouts: list[dict[str, Any]] = [
            *(
                {"compression": name}
                for name in ["none", "gzip", "zstd", "lz4", "brotli"]
            ),
            plain,
            plain | {"column_encoding": deltas},
            plain | {"column_encoding": dict.fromkeys(split, "BYTE_STREAM_SPLIT")},
            {"dictionary_pagesize_limit": 500, "write_page_checksum": True},
            {"use_compliant_nested_type": False, "write_page_index": True},
        ]
        rows, table = self.folder / "rows", arrow_table(2500)
        rows.mkdir()
        parts: list[Any] = []
        for version in ("1.0", "2.0"):
            for layout in layouts:
                file = rows / f"part-{len(parts)}.parquet"
                pq.write_table(
                    table,
                    file,
                    data_page_version=version,
                    row_group_size=2200,
                    max_rows_per_page=700,
                    store_schema=False,
                    **layout,
                )
                parts.append(pq.read_table(file))
        expected = flattened(pa.concat_tables(parts))
        scores = self.score(rows, expected.column_names)
        self.check(scores, expected, matrix(expected["x"]))

    def test_a_partitioned_dataset(self) -> None:
        import pyarrow.parquet as pq

        rows = self.folder / "rows"
        table = arrow_table(50).select(["id", "x", "i32", "text", "day"])
        table = table.filter(np.arange(50) % 4 != 2)  # Without the empty text.
        pq.write_to_dataset(table, rows, ["i32", "text", "day"])
        pq.write_metadata(table.schema, rows / "_common_metadata")
        expected = table.drop_columns("x")
        scores = self.score(rows, expected.column_names).sort_by("id")
        self.check(scores, expected, matrix(table["x"]))

    def test_outputs_of_every_type_from_json(self) -> None:
        rows = self.folder / "rows.jsonl"
        kept: list[dict[str, Any]] = [
            {"n": 1, "real": 2, "tags": ["a"], "flag": True, "name": "é"},
            {"n": None, "real": 0.5, "tags": [], "flag": False, "name": None},
        ]
        rows.write_text("".join(json.dumps(r | {"x": [1, 2, 3]}) + "\n" for r in kept))
        scores = self.score(rows, list(kept[0]), "--signature", "types")
        outputs = dict.fromkeys([*DTYPES, "one"], 1) | {
            "grid": [[1, 2, 3], [1, 2, 3]],
            "words": ["1", "2", "3"],
        }
        self.assertEqual(scores.to_pylist(), [row | outputs for row in kept])
        for name in DTYPES:
            wanted = "float32" if name == "float16" else name
            self.assertEqual(scores[name].to_numpy().dtype, wanted)


@unittest.skipUnless(LONG, "needs --long")
class Spark(Case):
    spark: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.spark = start_spark()
        cls.addClassCleanup(cls.spark.stop)

    def test_spark_reads_back_what_it_wrote(self) -> None:
        frame = spark_frame(self.spark, 30_000)
        names = [name for name in frame.columns if name not in ("place", "vector")]
        expected = frame.select(*names, "place.city", "x").collect()
        for legacy, codec, version in (
            (False, "snappy", "v1"),
            (False, "zstd", "v2"),
            (True, "lz4", "v1"),
            (True, "lz4_raw", "v2"),
        ):
            self.spark.conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
            rows = self.folder / codec
            writer = frame.write.option("parquet.writer.version", version)
            writer.partitionBy("half", "region").parquet(str(rows), compression=codec)
            self.score(rows, [*names, "city=place.city"], "--column", "x=vector")
            scores = self.spark.read.parquet(str(self.output)).orderBy("id")
            self.assertEqual(scores.dtypes[: len(names)], frame.select(names).dtypes)
            halves = scores.selectExpr(*names, "city", "transform(y, v -> v / 2)")
            self.assertTrue(halves.collect() == expected, codec)

    def test_ten_million_rows_in_a_small_heap(self) -> None:
        """Both writers have their default row groups: 128 MB, and about a million rows."""
        import pyarrow.parquet as pq

        by_spark, by_arrow = self.folder / "spark", self.folder / "arrow.parquet"
        self.spark.range(0, MANY, 1, 1).selectExpr(
            "id", "md5(string(id)) AS name", *(f"randn({i}) AS x_{i}" for i in range(3))
        ).write.parquet(str(by_spark))
        table = pq.read_table(by_spark)
        pq.write_table(table, by_arrow)
        x = np.stack([table[f"x_{i}"].to_numpy() for i in range(3)], 1)
        for rows in (by_spark, by_arrow):
            start = time.perf_counter()
            scores = self.score(rows, ["id", "name"])
            print(f"{rows.name}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
            self.check(scores, table.select(["id", "name"]), x.astype(np.float32))


if __name__ == "__main__":
    find_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        Case.model = Path(scratch)
        save_model(Case.model)
        unittest.main(argv=[word for word in sys.argv if word != "--long"])
