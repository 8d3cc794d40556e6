"""The tables of check_parquet.py and tools/write_parquet_fixtures.py, with a column of each type."""

import datetime as dt
import os
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
MOMENT = dt.datetime(2024, 2, 29, 12, 30, 0, 123456)


def arrow_table(rows: int) -> Any:
    """Each column repeats a few values. All but `id`, `x` and `matrix` have a null in row 1."""
    import pyarrow as pa

    item = pa.struct([("name", pa.string()), ("sizes", pa.list_(pa.int32()))])
    place = pa.struct([("city", pa.string()), ("at", pa.struct([("x", pa.float64())]))])
    samples: dict[str, tuple[Any, list[Any]]] = {
        "flag": (pa.bool_(), [True, False]),
        "i8": (pa.int8(), [-128, 127]),
        "i32": (pa.int32(), [-(2**31), 7]),
        "i64": (pa.int64(), [2**63 - 1, -(2**63)]),
        "u8": (pa.uint8(), [255, 0]),
        "u32": (pa.uint32(), [2**32 - 1, 1]),
        "u64": (pa.uint64(), [2**64 - 1, 1]),
        "f16": (pa.float16(), [np.float16(1.5), np.float16(-0.25)]),
        "f32": (pa.float32(), [0.5, -3.25]),
        "f64": (pa.float64(), [0.1, 1e300]),
        "price": (pa.decimal128(9, 2), [Decimal("-12.50"), Decimal("0.07")]),
        "serial": (pa.decimal128(30, 0), [Decimal(10**25), Decimal(3)]),
        "text": (pa.string(), ["Zürich", "", "007"]),
        "bytes": (pa.binary(), [b"\xff\x00", b"plain"]),
        "fixed": (pa.binary(2), [b"\xfe\x01", b"ab"]),
        "key": (pa.uuid(), [uuid.UUID(int=2**127 + 5).bytes, bytes(16)]),
        "day": (pa.date32(), [MOMENT.date(), dt.date(1969, 12, 31)]),
        "clock": (pa.time64("us"), [MOMENT.time(), dt.time(0)]),
        "local": (pa.timestamp("ns"), [MOMENT, dt.datetime(1960, 1, 1)]),
        "instant": (pa.timestamp("ms", "UTC"), [-1, 1_700_000_000_000]),
        "nothing": (pa.null(), [None]),
        "ragged": (pa.list_(pa.list_(pa.int64())), [[[1], None, [], [2, None]], []]),
        "items": (pa.list_(item), [[{"name": "a", "sizes": [1, 2]}, None], [{}]]),
        "counts": (pa.map_(pa.string(), pa.int32()), [[("a", 1), ("b", None)], []]),
        "place": (place, [{"city": "Oslo", "at": {"x": 2.5}}, {"city": None}]),
    }
    numbers = np.arange(3 * rows, dtype=np.float32) / 2
    columns = {
        "id": pa.array(range(rows)),
        "x": pa.FixedSizeListArray.from_arrays(numbers, 3),
        "matrix": pa.array([[[row, 1.0], [2.0, 3.0]] for row in range(rows)]),
    }
    for name, (kind, values) in samples.items():
        cycle = [values[0], None, *values[1:]]
        columns[name] = pa.array([cycle[row % len(cycle)] for row in range(rows)], kind)
    return pa.table(columns)


def start_spark() -> Any:
    from pyspark.sql import SparkSession

    script = 'source "$0/millrace" && echo "$jdk"'
    jdk = subprocess.check_output(["bash", "-c", script, ROOT], text=True).strip()
    os.environ |= {"JAVA_HOME": jdk, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.memory": "2g",
        "spark.log.level": "ERROR",
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def spark_frame(spark: Any, rows: int) -> Any:
    """`vector` holds the numbers of `x`, as a dense vector or a sparse one."""
    from pyspark.ml.feature import VectorAssembler

    frame = spark.range(0, rows, 1, 1).selectExpr(
        "id",
        "array(float(id), 0F, float(id % 2)) AS x",
        "IF(id = 1, NULL, concat('name ', id % 7)) AS text",
        "CAST(id / 4 - 1 AS DECIMAL(7, 2)) AS price",
        "CAST(id AS DECIMAL(30, 4)) AS serial",
        "timestamp_micros(id * 1000001 - 1) AS instant",
        "IF(id = 1, NULL, array(array(1, NULL), array())) AS ragged",
        "array(named_struct('name', 'a')) AS items",
        "map('a', int(id)) AS counts",
        "named_struct('city', 'Oslo') AS place",
        "int(id % 2) AS half",
        "CASE id % 3 WHEN 0 THEN 'a/b c+d' WHEN 1 THEN 'plain' END AS region",
    )
    parts = {f"x{i}": frame.x[i] for i in range(3)}
    assembler = VectorAssembler(inputCols=list(parts), outputCol="vector")
    return assembler.transform(frame.withColumns(parts)).drop(*parts)
