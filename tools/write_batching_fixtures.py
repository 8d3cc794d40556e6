"""Writes a model whose signatures use feature columns, sparse tensors and ragged tensors.

Each takes strings as "x". Those named "text_..." take sentences, and the others the records that the
signature "records" returns. A name that ends in "_mixes" says that a row's result depends on its batch.

Run it with TensorFlow 2.19 installed: python tools/write_batching_fixtures.py
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault(
    "NO_GCE_CHECK", "true"
)  # Or TensorFlow looks for a cloud metadata server.

import numpy as np
import tensorflow as tf

FOLDER = (
    Path(__file__).resolve().parent.parent / "core/src/test/resources/fixtures/batching"
)
RANDOM = np.random.default_rng(0)
WORDS = ["the", "mill", "turns", "water", "runs"]

tf1 = tf.compat.v1
fc = tf1.feature_column
Body = Callable[[tf.Tensor], tf.Tensor]


def records() -> list[bytes]:
    """The first two rows have as many weights as tags only if they are counted together."""
    rows = []
    for tags, weights, ids in [(2, 1, 1), (1, 2, 0), (0, 0, 3), (4, 4, 2), (0, 0, 0)]:
        example = tf.train.Example()
        feature = example.features.feature
        feature["tags"].bytes_list.value.extend(
            word.encode() for word in RANDOM.choice([*WORDS, "other"], tags)
        )
        feature["weights"].float_list.value.extend(RANDOM.uniform(1, 2, weights))
        feature["ids"].int64_list.value.extend(RANDOM.integers(0, 6, ids))
        feature["age"].float_list.value.append(RANDOM.uniform(0, 90))
        feature["city"].bytes_list.value.append(b"" if ids == 2 else b"c%d" % ids)
        rows.append(example.SerializeToString(deterministic=True))
    return rows


def table(rows: int = 6) -> tf.Tensor:
    return tf.constant(RANDOM.normal(size=(rows, 2)), tf.float32)


def columns(*chosen: Any, layer: Any = fc.input_layer) -> Body:
    spec = fc.make_parse_example_spec(chosen)
    return lambda x: layer(tf.io.parse_example(x, spec), chosen)


def sparse(x: tf.Tensor, name: str = "ids", dtype: Any = tf.int64) -> tf.SparseTensor:
    return tf.io.parse_example(x, {name: tf.io.VarLenFeature(dtype)})[name]


def ragged(x: tf.Tensor) -> tf.RaggedTensor:
    return tf.io.parse_example(x, {"ids": tf.io.RaggedFeature(tf.int64)})["ids"]


def hashed(words: Any) -> Any:
    return tf.strings.to_hash_bucket_fast(words, 6)


def word_ids(x: tf.Tensor) -> tf.RaggedTensor:
    return hashed(tf.strings.split(x))


def dense_city(x: tf.Tensor) -> tf.Tensor:
    city = tf.io.parse_example(x, {"city": tf.io.FixedLenFeature([1], tf.string)})
    column = fc.embedding_column(fc.categorical_column_with_hash_bucket("city", 6), 2)
    return fc.input_layer(city, [column])


def weighted(x: tf.Tensor) -> tf.Tensor:
    ids = sparse(x)
    weights = ids.with_values(tf.cast(ids.values, tf.float32))
    return tf.nn.safe_embedding_lookup_sparse(table(), ids, weights, "sqrtn")


def product(x: tf.Tensor) -> tf.Tensor:
    ids = sparse(x)
    shape = [ids.dense_shape[0], 6]
    matrix = tf.SparseTensor(ids.indices, tf.cast(ids.values, tf.float32), shape)
    return tf.sparse.sparse_dense_matmul(matrix, table())


def shuffled(x: tf.Tensor) -> tf.Tensor:
    numbers = tf.data.Dataset.range(1 << 20).shuffle(1 << 12).take(4)
    drawn = numbers.reduce(np.int64(0), lambda total, n: total * 4096 + n)
    return tf.strings.join([x, tf.as_string(drawn)])


def signatures() -> dict[str, Body]:
    tags = fc.categorical_column_with_vocabulary_list("tags", WORDS, num_oov_buckets=2)
    ids = fc.categorical_column_with_identity("ids", 6)
    ages = fc.bucketized_column(fc.numeric_column("age"), [20, 40, 60])
    crossed = fc.crossed_column([ages, "tags"], 7)
    by_weight = fc.weighted_categorical_column(tags, "weights")
    return {
        "deep": columns(fc.embedding_column(tags, 2), fc.indicator_column(ids), ages),
        "wide": columns(ages, crossed, layer=fc.linear_model),
        "dense_column": dense_city,
        "weighted": weighted,
        "shards": lambda x: tf.nn.safe_embedding_lookup_sparse(
            [table(3), table(3)], sparse(x)
        ),
        "product": product,
        "counts": lambda x: tf.math.bincount(
            sparse(x), minlength=6, maxlength=6, axis=-1
        ),
        "ragged_sum": lambda x: tf.reduce_sum(tf.gather(table(), ragged(x)), 1),
        "ragged_lengths": lambda x: ragged(x).row_lengths(),
        "text_max": lambda x: tf.reduce_max(word_ids(x), 1),
        "text_slice": lambda x: word_ids(x)[:, 1:-1][:, :2].to_tensor(shape=[None, 3]),
        "text_ngrams": lambda x: tf.strings.ngrams(
            tf.strings.split(x), [1, 2]
        ).to_tensor(shape=[None, 6]),
        "text_characters": lambda x: tf.strings.unicode_decode(x, "UTF-8").to_tensor(
            shape=[None, 8]
        ),
        "text_bag": lambda x: tf.nn.safe_embedding_lookup_sparse(
            table(), word_ids(x).to_sparse()
        ),
        "other_weights_mixes": columns(fc.embedding_column(by_weight, 2)),
        "unfilled_mixes": lambda x: tf.nn.embedding_lookup_sparse(
            table(), sparse(x), None
        ),
        "padded_mixes": lambda x: tf.sparse.to_dense(sparse(x)),
        "padding_counted_mixes": lambda x: tf.reduce_sum(
            tf.one_hot(tf.sparse.to_dense(sparse(x)), 6), 1
        ),
        "text_padded_mean_mixes": lambda x: tf.reduce_mean(
            tf.cast(word_ids(x), tf.float32).to_tensor(), 1
        ),
        "text_offsets_mixes": lambda x: word_ids(x).row_starts(),
        "text_ranks_mixes": lambda x: tf.ragged.map_flat_values(
            lambda words: tf.unique(words).idx, tf.strings.split(x)
        ).to_tensor(shape=[None, 3]),
        "text_shuffled_mixes": shuffled,
    }


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    tf1.disable_control_flow_v2()  # As in the exports of Estimators.
    with tf.Graph().as_default(), tf1.Session() as session:
        x = tf1.placeholder(tf.string, [None], "x")
        define = tf1.saved_model.predict_signature_def
        info = tf1.saved_model.build_tensor_info(tf.constant(records()))
        defined = {"records": tf1.saved_model.build_signature_def({}, {"y": info})}
        for index, (name, body) in enumerate(signatures().items()):
            with tf1.variable_scope(f"s{index}"):
                defined[name] = define({"x": x}, {"y": body(x)})
        for variable in tf1.global_variables():
            value = RANDOM.normal(size=variable.shape).astype(np.float32)
            variable.load(value, session)
        builder = tf1.saved_model.Builder(str(FOLDER))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            defined,
            main_op=tf1.tables_initializer(),
            strip_default_attrs=True,
        )
        builder.save()


if __name__ == "__main__":
    main()
