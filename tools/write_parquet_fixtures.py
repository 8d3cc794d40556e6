"""Has pyarrow and Spark write the files that the tests of `millrace run` read.

python tools/write_parquet_fixtures.py
"""

import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "benchmarks"), str(ROOT / "interop")]
FOLDER = ROOT / "cli/src/test/resources/parquet"


def write_with_arrow() -> None:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq
    from parquet_tables import arrow_table

    def write(table: pa.Table, name: str, **options: object) -> None:
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(
            table, FOLDER / name, store_schema=False, write_statistics=False, **options
        )

    write(arrow_table(3), "types.parquet", compression="none")
    table = arrow_table(60).select(["id", "x", "text", "flag", "f64"])
    small = {"row_group_size": 40, "data_page_size": 64, "write_batch_size": 16}
    for codec in ("snappy", "gzip", "zstd", "lz4", "brotli"):
        write(table, f"layouts/{codec}.parquet", compression=codec, **small)
    write(table, "layouts/checksums.parquet", write_page_checksum=True)
    write(
        table,
        "layouts/version2.parquet",
        data_page_version="2.0",
        use_dictionary=False,
        column_encoding={
            "id": "DELTA_BINARY_PACKED",
            "text": "DELTA_BYTE_ARRAY",
            "f64": "BYTE_STREAM_SPLIT",
        },
        **small,
    )
    first = {"index": pa.array([0], pa.int32()), "size": [1], "code": ["a"]}
    second = {"code": [5], "size": [0.5], "index": [2], "note": ["new"]}
    write(pa.table(first), "changed/part.2.parquet")
    write(pa.table(second), "changed/part.10.parquet")
    frame = pd.DataFrame({"a": [1, 4], "b": [2, 5], "c": [3, None]}, index=[7, 3])
    frame.to_parquet(FOLDER / "pandas.parquet")


def write_with_spark() -> None:
    from parquet_tables import spark_frame, start_spark

    spark = start_spark()
    frame = spark_frame(spark, 4)
    frame.write.partitionBy("half", "region").parquet(str(FOLDER / "spark"))
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", "true")
    frame.write.parquet(str(FOLDER / "spark-legacy"), compression="lz4")


if __name__ == "__main__":
    import tables

    tables.enter_environment()
    shutil.rmtree(FOLDER, ignore_errors=True)
    write_with_arrow()
    write_with_spark()
