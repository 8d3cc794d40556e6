"""Writes the TFRecord files, saved datasets and snapshots that core's tests read.

Run it with an interpreter that has TensorFlow 2.19: python tools/write_snapshot_fixtures.py
It starts TensorFlow's data service, which listens on every interface, so give it a network of its
own: unshare -rn sh -c 'ip link set lo up && COMMAND'
"""

import shutil
import tempfile
import time
from pathlib import Path

import tensorflow as tf

OUT = Path(__file__).resolve().parent.parent / "core/src/test/resources/snapshots"
COMPRESSIONS = ["NONE", "GZIP", "ZLIB", "SNAPPY"]


def elements() -> tf.data.Dataset:
    def element(i: tf.Tensor) -> dict[str, object]:
        return {
            "id": i,
            "name": tf.strings.as_string(i),
            "ragged": tf.RaggedTensor.from_row_lengths(tf.range(i), [i, 0]),
            "sparse": tf.SparseTensor([[i]], [1.5], [4]),
        }

    return tf.data.Dataset.range(4).map(element)


def write_records(name: str, compression: str) -> None:
    # The last record is above 256 KiB, which Snappy's framing keeps in one block.
    records = [b"first", b"", bytes(300_000 if compression else 300)]
    tf.raw_ops.DatasetToTFRecord(
        input_dataset=tf.data.Dataset.from_tensor_slices(records)._variant_tensor,
        filename=str(OUT / f"{name}.tfrecord"),
        compression_type=compression,
    )


def write_distributed() -> None:
    service = tf.data.experimental.service
    with tempfile.TemporaryDirectory() as scratch:
        config = service.DispatcherConfig(work_dir=f"{scratch}/work", fault_tolerant_mode=True)
        dispatcher = service.DispatchServer(config)
        address = dispatcher.target.removeprefix("grpc://")
        worker = service.WorkerServer(service.WorkerConfig(address, heartbeat_interval_ms=100))
        folder = Path(scratch, "snapshot")
        tf.data.experimental.distributed_save(elements(), str(folder), address)
        while not (folder / "DONE").exists():
            time.sleep(0.1)
        del worker
        for_writers = shutil.ignore_patterns("streams", "prefetched_splits", "dataset_def.proto")
        shutil.copytree(folder, OUT / "distributed", ignore=for_writers)


def write_compressed_element() -> None:
    components = [tf.constant([1, 2]), tf.constant(["a", ""]), tf.zeros([0])]
    serialized = tf.io.serialize_tensor(tf.raw_ops.CompressElement(components=components))
    (OUT / "compressed_element.pb").write_bytes(serialized.numpy())


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    for name in COMPRESSIONS:
        compression = name.replace("NONE", "")
        write_records(name, compression)
        elements().save(str(OUT / name), compression, shard_func=lambda e: e["id"] % 2)
    write_distributed()
    write_compressed_element()


if __name__ == "__main__":
    main()
