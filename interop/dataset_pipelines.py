"""Pipelines for check_datasets.py. Each function builds one, wherever it is called."""

import collections
import tempfile
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from tensorflow.python.data.experimental.ops import distribute, testing
from tensorflow.python.data.ops import dataset_ops

Dataset = tf.data.Dataset
experimental = tf.data.experimental
AUTOTUNE = tf.data.AUTOTUNE
Pair = collections.namedtuple("Pair", "second first")
FOLDER = tempfile.TemporaryDirectory()


def numbers(*arguments: int) -> Dataset:
    return Dataset.range(*arguments)


def rows(count: int = 7) -> Dataset:
    """Vectors of 0, 1, 2, 3, 0, ... elements."""
    return numbers(count).map(lambda i: tf.fill([i % 4], i))


def failing(count: int = 8) -> Dataset:
    """Every third element fails."""
    values = Dataset.from_tensor_slices([np.nan if i % 3 == 1 else float(i) for i in range(count)])
    return values.map(lambda x: tf.debugging.check_numerics(x, "failing"))


def runs(i: tf.Tensor) -> Dataset:
    return numbers(10 * i, 10 * i + (i * 7) % 5)


def sparse(i: tf.Tensor) -> tf.SparseTensor:
    return tf.SparseTensor([[0], [i % 3 + 1]], [i, -i], [5])


def text_files() -> list[str]:
    names = [f"{FOLDER.name}/{i}.txt" for i in range(5)]
    for i, name in enumerate(names):
        with open(name, "w") as file:
            file.writelines(f"{i}.{line}\n" for line in range(i + 1))
    return names


def from_csv() -> Dataset:
    with open(f"{FOLDER.name}/table.csv", "w") as file:
        file.write("size,colour,label\n" + "".join(f"{i / 4},c{i % 3},{i % 2}\n" for i in range(11)))
    return experimental.make_csv_dataset(file.name, 4, label_name="label", num_epochs=2, shuffle_seed=1)


def from_examples() -> Dataset:
    with tf.io.TFRecordWriter(f"{FOLDER.name}/examples") as writer:
        for i in range(9):
            example = tf.train.Example()
            example.features.feature["id"].int64_list.value.append(i)
            example.features.feature["tags"].bytes_list.value.extend([b"tag"] * (i % 3))
            writer.write(example.SerializeToString())
    features = {"id": tf.io.FixedLenFeature([], tf.int64), "tags": tf.io.VarLenFeature(tf.string)}
    return experimental.make_batched_features_dataset(
        f"{FOLDER.name}/examples", 4, features, num_epochs=2, shuffle_seed=1
    )


def with_table() -> Dataset:
    pairs = tf.lookup.KeyValueTensorInitializer(np.int64([1, 3]), ["one", "three"])
    table = tf.lookup.StaticHashTable(pairs, "?")
    return numbers(5).map(table.lookup)


def with_table_from_dataset() -> Dataset:
    pairs = numbers(4).map(lambda i: (tf.strings.as_string(i), i * i))
    table = experimental.table_from_dataset(pairs, default_value=-1, key_dtype=tf.string)
    return Dataset.from_tensor_slices(["3", "x", "2"]).map(table.lookup)


def with_variable() -> Dataset:
    factor = tf.Variable(3, dtype=tf.int64)
    return numbers(4).map(lambda i: i * factor)


def with_options(dataset: Dataset) -> Dataset:
    options = tf.data.Options()
    options.deterministic = True
    options.threading.private_threadpool_size = 2
    return dataset.with_options(options)


def shard_of(dataset: Dataset, policy: str, replicas: int | None = None) -> Dataset:
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = experimental.AutoShardPolicy[policy]
    return distribute._AutoShardDataset(dataset.with_options(options), 2, 1, replicas)


def raw(op: str, dataset: Dataset, like: Dataset | None = None, **arguments: object) -> Dataset:
    """Applies an op that Python no longer emits. Its elements are like those of `like`."""
    like = dataset if like is None else like
    handle = getattr(tf.raw_ops, op)(input_dataset=dataset._variant_tensor, **arguments, **like._flat_structure)
    return dataset_ops._VariantDataset(handle, like.element_spec)


def int64(value: int) -> tf.Tensor:
    return tf.constant(value, tf.int64)


MEAN = experimental.Reducer(
    lambda _: (0.0, 0.0), lambda s, x: (s[0] + tf.cast(x, tf.float32), s[1] + 1), lambda total, n: total / n
)

PIPELINES: dict[str, Callable[[], Dataset]] = {
    "range": lambda: numbers(3, 20, 4),
    "range_down": lambda: Dataset.range(5, -6, -3, output_type=tf.float32),
    "range_empty": lambda: numbers(5, 2),
    "counter": lambda: Dataset.counter(4, 3).take(5),
    "tensors": lambda: Dataset.from_tensors(([1, 2], {"b": "x", "a": [[True]]})),
    "slices": lambda: Dataset.from_tensor_slices(Pair(np.arange(12.0).reshape(3, 2, 2), ["a", "", "c"])),
    "slices_of_dtypes": lambda: Dataset.from_tensor_slices(
        tuple(tf.cast([1, 0, 3], t) for t in (tf.float16, tf.uint8, tf.complex128, tf.bool, tf.uint64))
    ),
    "slices_sparse": lambda: Dataset.from_tensor_slices(tf.SparseTensor([[0, 1], [2, 0]], [5, 6], [3, 2])),
    "slices_ragged": lambda: Dataset.from_tensor_slices(tf.ragged.constant([[[1], [2, 3]], [], [[4]]])),
    "slices_of_datasets": lambda: Dataset.from_tensor_slices([numbers(2), numbers(5, 8)]).flat_map(lambda d: d),
    "sparse_slices": lambda: tf.compat.v1.data.Dataset.from_sparse_tensor_slices(
        tf.SparseTensor([[0, 1, 1], [0, 2, 0], [2, 0, 1]], [5.0, 6.0, 7.0], [4, 3, 2])
    ),
    "list": lambda: experimental.from_list([(1, "a"), (2, "b"), (3, "c")]),
    "random": lambda: Dataset.random(seed=4).take(6),
    "random_again": lambda: Dataset.random(seed=4, rerandomize_each_iteration=True).take(3).repeat(2),
    "map": lambda: numbers(6).map(lambda i: {"square": i * i, "text": tf.strings.as_string(i)}),
    "map_parallel": lambda: numbers(40).map(lambda i: i + 1, 3).map(lambda i: i * 2, AUTOTUNE),
    "map_control_flow": lambda: numbers(6).map(lambda i: tf.cond(i > 2, lambda: tf.range(i), lambda: tf.stack([-i]))),
    "map_failing": failing,
    "map_parallel_failing": lambda: failing().map(lambda x: x + 1, 2).prefetch(2),
    "map_table": with_table,
    "map_table_from_dataset": with_table_from_dataset,
    "map_variable": with_variable,
    "map_reduce_inside": lambda: numbers(5).map(lambda n: numbers(n).reduce(int64(0), tf.add)),
    "map_and_batch": lambda: numbers(7).apply(experimental.map_and_batch(lambda i: [i, -i], 3)),
    "filter": lambda: numbers(20).filter(lambda i: i % 3 == 0),
    "take_while": lambda: numbers(20).take_while(lambda i: i * i < 30),
    "scan": lambda: numbers(6).scan((int64(0), ""), lambda s, i: ((s[0] + i, s[1] + "x"), s)),
    "enumerate": lambda: numbers(5, 9).enumerate(2),
    "flat_map": lambda: numbers(7).flat_map(runs),
    "flat_map_failing": lambda: numbers(2).flat_map(lambda _: failing(4)),
    "interleave": lambda: numbers(9).interleave(runs, 3, 2),
    "interleave_wide": lambda: numbers(4).interleave(runs, 10),
    "interleave_default": lambda: numbers(9).interleave(runs),
    "interleave_parallel": lambda: numbers(12).interleave(runs, 4, 3, num_parallel_calls=2),
    "interleave_autotune": lambda: numbers(12).interleave(runs, 3, num_parallel_calls=AUTOTUNE),
    "interleave_all_automatic": lambda: numbers(9).interleave(runs, num_parallel_calls=AUTOTUNE),
    "interleave_old": lambda: numbers(12).apply(experimental.parallel_interleave(runs, 3, 2)),
    "batch": lambda: numbers(10).map(lambda i: (i, [tf.strings.as_string(i)])).batch(4),
    "batch_exact": lambda: numbers(10).batch(4, drop_remainder=True).batch(2),
    "batch_parallel": lambda: numbers(10).batch(3, num_parallel_calls=2),
    "batch_mismatch": lambda: rows().batch(2),
    "batch_failing": lambda: failing(12).batch(2),
    "batch_failing_unfused": lambda: failing(12).take(11).batch(2),
    "batch_sparse": lambda: numbers(5).map(sparse).batch(2).batch(2),
    "batch_ragged": lambda: rows().ragged_batch(3),
    "batch_as_sparse": lambda: rows().map(lambda r: tf.stack([r, r])).sparse_batch(3, [2, None]),
    "batch_as_sparse_too_long": lambda: rows().sparse_batch(2, [2]),
    "padded": lambda: rows().map(lambda r: (r, tf.strings.as_string(r))).padded_batch(3),
    "padded_to_shape": lambda: rows().padded_batch(3, [5], int64(-1), drop_remainder=True),
    "padded_matrices": lambda: numbers(5).map(lambda i: tf.fill([i % 3, 4 - i], 1.5)).padded_batch(3),
    "padded_too_long": lambda: rows().padded_batch(2, [2]),
    "unbatch": lambda: rows().map(lambda r: (r, tf.stack([r, r], 1))).unbatch(),
    "unbatch_known": lambda: numbers(7).batch(2, drop_remainder=True).unbatch(),
    "unbatch_sparse": lambda: numbers(5).map(sparse).batch(2).unbatch(),
    "rebatch": lambda: numbers(11).batch(4).rebatch([3, 0, 2]),
    "rebatch_exact": lambda: numbers(11).batch(2).rebatch(3, drop_remainder=True),
    "rebatch_old": lambda: distribute._LegacyRebatchDataset(numbers(11).batch(5), 3),
    "window": lambda: numbers(9).window(3, 2),
    "window_strided": lambda: numbers(12).window(3, 1, 2, drop_remainder=True),
    "window_with_gaps": lambda: numbers(12).map(lambda i: {"a": i, "b": -i}).window(2, 5),
    "window_failing": lambda: failing(12).window(2, 2),
    "window_shuffled": lambda: numbers(12).window(3).shuffle(3, 1).flat_map(lambda w: w.batch(3)),
    "window_sliding": lambda: raw(
        "SlidingWindowDataset", numbers(9), numbers(1).batch(1), window_size=3, window_shift=2, window_stride=2
    ).filter(lambda _: True),  # TensorFlow miscounts these windows.
    "group_by_window": lambda: numbers(14).group_by_window(lambda i: i % 3, lambda _, w: w.batch(9), 3),
    "bucket": lambda: rows(12).bucket_by_sequence_length(tf.size, [2, 3], [3, 2, 2]),
    "group_by_reducer": lambda: numbers(10).apply(experimental.group_by_reducer(lambda i: 2 - i % 3, MEAN)),
    "shuffle": lambda: numbers(40).shuffle(7, seed=1),
    "shuffle_large": lambda: numbers(50).shuffle(1000, seed=0).batch(25),
    "shuffle_all": lambda: numbers(20).shuffle(tf.data.UNKNOWN_CARDINALITY, seed=2),
    "shuffle_fixed": lambda: numbers(6).shuffle(4, 3, reshuffle_each_iteration=False).repeat(2),
    "shuffle_repeat": lambda: numbers(6).shuffle(4, seed=5).repeat(3),
    "shuffle_batch_repeat": lambda: numbers(6).shuffle(9, seed=5).batch(4).repeat(3),
    "shuffle_batch_repeat_endless": lambda: numbers(6).shuffle(9, seed=5).batch(4).repeat().take(5),
    "shuffle_and_repeat": lambda: numbers(6).apply(experimental.shuffle_and_repeat(4, 3, seed=6)),
    "shuffle_old": lambda: raw("ShuffleDataset", numbers(9), buffer_size=4, seed=7, seed2=8),
    "sampling": lambda: raw("SamplingDataset", numbers(30), rate=0.4, seed=1, seed2=2),
    "sample_from": lambda: Dataset.sample_from_datasets([numbers(5), numbers(10, 20)], [0.3, 0.7], seed=3),
    "choose_from": lambda: Dataset.choose_from_datasets([numbers(2), numbers(10, 20)], numbers(2).repeat(4), False),
    "choose_from_until_empty": lambda: Dataset.choose_from_datasets([numbers(2), numbers(9)], numbers(2).repeat()),
    "choose_from_missing": lambda: Dataset.choose_from_datasets([numbers(3), numbers(3)], numbers(4)),
    "repeat": lambda: numbers(3).repeat(2).repeat(2),
    "repeat_nothing": lambda: numbers(0).repeat().concatenate(numbers(3).repeat(0)),
    "repeat_endless": lambda: numbers(3).repeat().skip(2).take(7),
    "take_and_skip": lambda: numbers(9).take(-1).skip(2).take(20).skip(0),
    "skip_all": lambda: numbers(4).skip(-1),
    "take_failing": lambda: failing().take(3),
    "shard": lambda: numbers(11).shard(3, 1),
    "zip": lambda: Dataset.zip({"a": numbers(5), "b": (rows(), numbers(3).repeat())}),
    "zip_failing": lambda: Dataset.zip(failing(), numbers(9)),
    "concatenate": lambda: rows(3).concatenate(Dataset.from_tensors(np.int64([7, 8]))),
    "cache": lambda: numbers(6).shuffle(6, 1).cache().repeat(2),
    "cache_in_file": lambda: rows().map(lambda r: (r, "x")).cache(tempfile.mktemp(dir=FOLDER.name)).repeat(2),
    "prefetch": lambda: numbers(30).prefetch(3).prefetch(AUTOTUNE).prefetch(0),
    "options": lambda: with_options(numbers(4)).batch(2),
    "sleep": lambda: numbers(3).apply(testing.sleep(100)),
    "ignore_errors": lambda: failing().ignore_errors(),
    "unique": lambda: numbers(20).map(lambda i: i * i % 7).unique(),
    "assert_cardinality": lambda: rows().filter(lambda _: True).apply(experimental.assert_cardinality(7)),
    "pad_to_cardinality": lambda: numbers(2).map(lambda i: {"a": i}).apply(experimental.pad_to_cardinality(4)),
    "model": lambda: raw("PrivateThreadPoolDataset", raw("ModelDataset", numbers(4)), num_threads=2),
    "list_files": lambda: Dataset.list_files(text_files(), seed=1).flat_map(tf.data.TextLineDataset),
    "made_from_csv": from_csv,
    "made_from_examples": from_examples,
    "time_series": lambda: tf.keras.utils.timeseries_dataset_from_array(
        np.arange(12.0), np.arange(12), 3, sequence_stride=2, batch_size=2, shuffle=True, seed=1
    ),
    "shard_by_data": lambda: shard_of(numbers(9).batch(2).prefetch(1), "AUTO"),
    "shard_rebatched": lambda: shard_of(numbers(11).batch(4).rebatch([2, 2]), "DATA", 2),
    "shard_by_file": lambda: shard_of(tf.data.TextLineDataset(text_files()).batch(2), "AUTO"),
    "shard_shuffled_files": lambda: shard_of(
        Dataset.from_tensor_slices(text_files()).shuffle(9, 1).interleave(tf.data.TextLineDataset, 2), "FILE"
    ),
    "shard_by_hint": lambda: shard_of(numbers(9).shard(experimental.SHARD_HINT, 0).batch(2), "HINT"),
}
