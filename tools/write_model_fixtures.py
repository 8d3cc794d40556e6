"""Writes the checkpoints, arrays and models that the tests of `format` and `model` read.

Run it with TensorFlow 2.19 installed: python tools/write_model_fixtures.py
"""

import shutil
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

tf1 = tf.compat.v1
ROOT = Path(__file__).resolve().parent.parent / "core/src/test/resources/fixtures"


def checkpoint(folder: Path) -> None:
    """Two shards, which share a matrix that was saved in slices."""
    matrix = tf.reshape(tf.range(400, dtype=tf.float32), [100, 4])
    parts = [str(folder / "parts" / name) for name in "ab"]
    tf.raw_ops.SaveV2(
        prefix=parts[0],
        tensor_names=["matrix", "words", "half", "flags"],
        shape_and_slices=["100 4 0,70:-", "", "", ""],
        tensors=[
            matrix[:70],
            tf.constant(["", "naïve", "x" * 200]),
            tf.constant([1.5, -2], tf.float16),
            tf.constant([True, False]),
        ],
    )
    tf.raw_ops.SaveV2(
        prefix=parts[1],
        tensor_names=["matrix", "matrix", "größe", "empty"],
        shape_and_slices=["100 4 70,30:0,1", "100 4 70,30:1,3", "", ""],
        tensors=[matrix[70:, :1], matrix[70:, 1:], tf.constant(2**40), tf.zeros([0, 3])],
    )
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=parts, destination_prefix=str(folder / "ckpt")
    )


def arrays(folder: Path) -> None:
    values = np.arange(24).reshape(2, 3, 4)
    np.savez_compressed(
        folder / "arrays.npz",
        plain=values.astype("<f4"),
        fortran=np.asfortranarray(values.astype("<i2")),
        big_endian=values.astype(">f8"),
        big_complex=np.array([1 + 2j], ">c8"),
        bytes=np.array([b"a", b"", b"b\0c"]),
        unicode=np.array(["naïve", "😀"]),
        scalar=np.uint8(200),
    )
    np.save(folder / "objects.npy", np.array(["a", 1], object))


def dense(folder: Path) -> None:
    """y = relu(x w + b) * scale, and a counter."""
    module = tf.Module()
    module.w = tf.Variable([[1.0, -1.0], [2.0, 0.5], [3.0, 4.0]], name="w")
    module.b = tf.Variable([0.5, -0.5], name="b")
    module.calls = tf.Variable(10, trainable=False, name="calls")
    scale = tf.constant([1.0, 2.0])

    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x")])
    def predict(x: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"y": tf.nn.relu(x @ module.w + module.b) * scale}

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32, name="step")])
    def count(step: tf.Tensor = tf.constant(1)) -> dict[str, tf.Tensor]:
        return {"calls": module.calls.assign_add(step), "step": step}

    tf.saved_model.save(module, str(folder), {"serving_default": predict, "count": count})


def keras_save(folder: Path) -> None:
    """A Keras 3 model saved without `export`: y = 2 (x0 + x1) + 1."""
    layer = keras.layers.Dense(1)
    model = keras.Sequential([keras.Input([2], name="x"), layer])
    layer.set_weights([np.full([2, 1], 2.0), np.ones([1])])
    tf.saved_model.save(model, str(folder))


def tables(folder: Path) -> None:
    """One table that is filled from an asset, and one from the checkpoint."""
    with tempfile.TemporaryDirectory() as scratch:
        words = Path(scratch, "words.txt")
        words.write_text("red\ngreen\nblue\n")
        index = tf.lookup.TextFileIndex
        initializer = tf.lookup.TextFileInitializer(
            str(words), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        )
        module = tf.Module()
        module.ids = tf.lookup.StaticHashTable(initializer, -1)
        module.prices = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
        module.prices.insert(["blue"], [2.5])

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="words")])
        def find(words: tf.Tensor) -> dict[str, tf.Tensor]:
            return {"ids": module.ids.lookup(words), "prices": module.prices.lookup(words)}

        tf.saved_model.save(module, str(folder), find)


def files(folder: Path) -> None:
    """Signatures that read and write any path, and one with an op that has no kernel."""
    path = tf.TensorSpec([], tf.string, name="path")

    @tf.function(input_signature=[path])
    def read(path: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"text": tf.io.read_file(path)}

    @tf.function(input_signature=[path])
    def write(path: tf.Tensor) -> dict[str, tf.Tensor]:
        tf.io.write_file(path, "written")
        return {"path": path}

    @tf.function(input_signature=[path])
    def unsupported(path: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"ordinal": tf.raw_ops.TPUOrdinalSelector(), "path": path}

    signatures = {"read": read, "write": write, "unsupported": unsupported}
    tf.saved_model.save(tf.Module(), str(folder), signatures)


def version_1(folder: Path) -> None:
    """A reference variable, sparse and ragged arguments, two meta graphs, and text encoding."""
    with tf.Graph().as_default(), tf1.Session() as session:
        factor = tf1.Variable(3.0, name="factor", use_resource=False)
        sparse = tf1.sparse_placeholder(tf.float32, [None, 4])
        ragged = tf1.ragged.placeholder(tf.float32, 1, [])
        tensors = {
            "sparse": (sparse, sparse.with_values(sparse.values * factor)),
            "ragged": (ragged, ragged.with_values(ragged.values * factor)),
        }
        info = tf1.saved_model.build_tensor_info
        signatures = {
            name: tf1.saved_model.build_signature_def({"x": info(x)}, {"y": info(y)}, "scale")
            for name, (x, y) in tensors.items()
        }
        session.run(factor.initializer)
        builder = tf1.saved_model.Builder(str(folder))
        saver = tf1.train.Saver()
        builder.add_meta_graph_and_variables(session, ["train"], saver=saver)
        builder.add_meta_graph(["serve"], signatures, saver=saver)
        builder.save(as_text=True)


def frozen(folder: Path) -> None:
    with tf.Graph().as_default() as graph, tf.device("/device:GPU:0"):
        x = tf1.placeholder(tf.float32, [None], name="x")
        shift = tf1.placeholder_with_default(1.0, [], name="shift")
        tf.add(tf.multiply(x, 2.0, name="doubled"), shift, name="y")
        initializer = tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2])
        table = tf.lookup.StaticHashTable(initializer, -1)
        tf.identity(table.lookup(tf1.placeholder(tf.string, name="key")), name="id")
        tf1.tables_initializer()
    tf.io.write_graph(graph, str(folder), "graph.pb", as_text=False)
    tf.io.write_graph(graph, str(folder), "graph.pbtxt", as_text=True)


def main() -> None:
    for write in (checkpoint, arrays, dense, keras_save, tables, files, version_1, frozen):
        folder = ROOT / write.__name__
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write(folder)
        (folder / "fingerprint.pb").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
