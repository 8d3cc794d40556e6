"""Records what Keras's optimizers, layers, losses and `fit` compute, for the tests of `nn`.

Run it with TensorFlow 2.19 and Keras 3 installed: python tools/write_training_fixtures.py
"""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, losses, metrics, optimizers
from keras.optimizers import schedules

FOLDER = (
    Path(__file__).resolve().parent.parent / "core/src/test/resources/fixtures/training"
)
STEPS = 20
RANDOM = np.random.default_rng(0)

Arrays = dict[str, np.ndarray]


def normal(*shape: int) -> np.ndarray:
    return RANDOM.normal(size=shape).astype(np.float32)


def all_optimizers() -> dict[str, optimizers.Optimizer]:
    warm_cosine = schedules.CosineDecay(
        0.0, 10, alpha=0.1, warmup_target=0.3, warmup_steps=5
    )
    return {
        "sgd": optimizers.SGD(0.1),
        "momentum": optimizers.SGD(0.1, momentum=0.9),
        "nesterov": optimizers.SGD(0.1, momentum=0.9, nesterov=True),
        "adam": optimizers.Adam(0.05),
        "adam_tuned": optimizers.Adam(0.05, beta_1=0.8, beta_2=0.9, epsilon=0.01),
        "adamw": optimizers.AdamW(0.05, weight_decay=0.3),
        "rmsprop": optimizers.RMSprop(0.02),
        "rmsprop_tuned": optimizers.RMSprop(0.02, rho=0.8, momentum=0.5, epsilon=0.01),
        "adagrad": optimizers.Adagrad(0.2),
        "adagrad_tuned": optimizers.Adagrad(
            0.2, initial_accumulator_value=0.0, epsilon=0.01
        ),
        "clip_value": optimizers.SGD(0.3, clipvalue=0.05),
        "clip_norm": optimizers.SGD(0.3, clipnorm=0.2),
        "global_clip_norm": optimizers.SGD(0.3, global_clipnorm=0.5),
        "warm_cosine": optimizers.SGD(warm_cosine),
        "linear": optimizers.SGD(
            schedules.PolynomialDecay(0.3, 15, end_learning_rate=0.03)
        ),
        "exponential": optimizers.AdamW(
            schedules.ExponentialDecay(0.05, 4, 0.5), weight_decay=0.3
        ),
        "staircase": optimizers.SGD(
            schedules.ExponentialDecay(0.3, 4, 0.5, staircase=True)
        ),
    }


def optimizer_runs() -> Arrays:
    """The loss at each step of a network with one hidden layer."""
    first = {"w1": normal(4, 6), "b1": normal(6), "w2": normal(6, 3)}
    inputs = normal(STEPS, 8, 4)
    labels = inputs[..., :3].argmax(-1)
    recorded = {**first, "inputs": inputs, "labels": labels}
    loss = losses.SparseCategoricalCrossentropy(from_logits=True)
    for name, optimizer in all_optimizers().items():
        w1, b1, w2 = weights = [keras.Variable(value) for value in first.values()]
        history = []
        for x, y in zip(inputs, labels, strict=True):
            with tf.GradientTape() as tape:
                value = loss(y, tf.matmul(tf.tanh(tf.matmul(x, w1) + b1), w2))
            optimizer.apply(tape.gradient(value, weights), weights)
            history.append(value)
        recorded[f"losses/{name}"] = np.array(history)
    return recorded


def layer_run(
    layer: layers.Layer, x: np.ndarray, call: Callable[..., tf.Tensor] | None = None
) -> Arrays:
    """One call in training, with its gradients, and then one in inference."""
    call = call or layer
    call(x)
    recorded = {"input": x}

    def key(weight: keras.Variable) -> str:
        return "/".join(
            weight.path.split("/")[-2 if "attention" in weight.path else -1 :]
        )

    for weight in layer.weights:
        value = normal(*weight.shape) / 2
        weight.assign(np.abs(value) if "variance" in weight.name else value)
        recorded[f"weights/{key(weight)}"] = weight.numpy()
    with tf.GradientTape() as tape:
        output = call(x, training=True)
        loss = tf.reduce_sum(tf.sin(output))
    trainable = layer.trainable_weights
    for weight, gradient in zip(trainable, tape.gradient(loss, trainable), strict=True):
        recorded[f"gradients/{key(weight)}"] = tf.convert_to_tensor(gradient).numpy()
    return {**recorded, "training": output.numpy(), "inference": call(x).numpy()}


def attention_run(causal: bool) -> Arrays:
    layer = layers.MultiHeadAttention(2, 3)
    return layer_run(
        layer, normal(2, 4, 5), lambda x, **_: layer(x, x, use_causal_mask=causal)
    )


def layer_runs() -> Arrays:
    runs = {
        "dense": layer_run(layers.Dense(3), normal(2, 3, 4)),
        "conv": layer_run(layers.Conv2D(3, 3, padding="same"), normal(2, 5, 4, 2)),
        "strided_conv": layer_run(
            layers.Conv2D(3, 2, 2, use_bias=False), normal(2, 5, 4, 2)
        ),
        "max_pool": layer_run(layers.MaxPool2D(2), normal(2, 5, 4, 2)),
        "avg_pool": layer_run(layers.AvgPool2D(3, 2, "same"), normal(2, 5, 4, 2)),
        "global_avg_pool": layer_run(layers.GlobalAvgPool2D(), normal(2, 5, 4, 2)),
        "batch_norm": layer_run(layers.BatchNormalization(), normal(6, 3)),
        "image_batch_norm": layer_run(
            layers.BatchNormalization(momentum=0.5), normal(2, 3, 2, 3)
        ),
        "layer_norm": layer_run(layers.LayerNormalization(), normal(2, 3, 4)),
        "embedding": layer_run(
            layers.Embedding(5, 3), np.array([[4, 0, 4], [1, 2, 0]])
        ),
        "lstm": layer_run(layers.LSTM(3), normal(2, 4, 5)),
        "lstm_sequence": layer_run(
            layers.LSTM(3, return_sequences=True), normal(2, 4, 5)
        ),
        "attention": attention_run(causal=False),
        "causal_attention": attention_run(causal=True),
    }
    return {
        f"{name}/{key}": value
        for name, run in runs.items()
        for key, value in run.items()
    }


def loss_values() -> Arrays:
    predictions = normal(6, 4) * 2
    targets = tf.nn.softmax(normal(6, 4)).numpy()
    functions = {
        "squared": losses.MeanSquaredError(),
        "absolute": losses.MeanAbsoluteError(),
        "huber": losses.Huber(1.5),
        "binary": losses.BinaryCrossentropy(from_logits=True),
        "categorical": losses.CategoricalCrossentropy(from_logits=True),
    }
    values = {
        name: loss(targets, predictions).numpy() for name, loss in functions.items()
    }
    return {"predictions": predictions, "targets": targets, **values}


def masked_runs() -> Arrays:
    """Padding at the end, at the start and in the middle, and a row that is all padding."""
    mask = np.array(
        [[1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [1, 0, 1, 0, 1], [0, 0, 0, 0, 0]], bool
    )

    def masked(layer: layers.Layer) -> Arrays:
        def call(x: np.ndarray, training: bool = False) -> tf.Tensor:
            return layer(x, mask=tf.constant(mask), training=training)

        return layer_run(layer, normal(4, 5, 2), call)

    runs = {
        "lstm": masked(layers.LSTM(3)),
        "lstm_sequence": masked(layers.LSTM(3, return_sequences=True)),
        "batch_norm": masked(layers.BatchNormalization(momentum=0.5)),
    }
    arrays = {
        f"{name}/{key}": value
        for name, run in runs.items()
        for key, value in run.items()
    }
    return {"mask": mask, **arrays}


def table(rows: int) -> Arrays:
    usage = normal(rows, 3)
    return {
        "usage": usage,
        "city": RANDOM.integers(0, 4, rows).astype(np.int32),
        "churned": (usage[:, 0] + normal(rows) > 0.5).astype(np.float32),
        "plan": (usage + normal(rows, 3)).argmax(-1).astype(np.int32),
        "weight": np.abs(normal(rows)),
    }


def network(outputs: dict[str, int]) -> keras.Model:
    usage = keras.Input((3,), name="usage")
    city = keras.Input((), dtype="int32", name="city")
    joined = layers.Concatenate()([usage, layers.Embedding(4, 2, name="cities")(city)])
    hidden = layers.BatchNormalization(momentum=0.8, name="norm")(
        layers.Dense(8, "tanh", name="hidden")(joined)
    )
    heads = {
        name: layers.Dense(units, name=name)(hidden) for name, units in outputs.items()
    }
    return keras.Model({"usage": usage, "city": city}, heads)


def weights_of(model: keras.Model, folder: str) -> Arrays:
    return {f"{folder}/{weight.path}": weight.numpy() for weight in model.weights}


def fit_run(model: keras.Model, *data: object, **options: object) -> Arrays:
    """The weights before and after a fit in batches of 16, and each epoch's scores."""
    first = weights_of(model, "first")
    history = model.fit(
        *data, batch_size=16, shuffle=False, verbose=0, **options
    ).history
    scores = {f"scores/{name}": np.array(values) for name, values in history.items()}
    return {**first, **scores, **weights_of(model, "last")}


class OfLogits(metrics.Metric):  # type: ignore[misc]
    """Keras's precision and recall take probabilities, unlike its losses."""

    def __init__(self, inner: metrics.Metric) -> None:
        super().__init__(name=inner.name)
        self.inner = inner

    def update_state(
        self,
        labels: tf.Tensor,
        logits: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
    ) -> None:
        self.inner.update_state(labels, tf.sigmoid(logits), sample_weight)

    def result(self) -> tf.Tensor:
        return self.inner.result()


def fit_runs() -> Arrays:
    train, test = table(70), table(40)
    binary = losses.BinaryCrossentropy(from_logits=True)
    sparse = losses.SparseCategoricalCrossentropy(from_logits=True)

    def pick(rows: Arrays, *names: str) -> Arrays:
        return {name: rows[name] for name in names}

    def weighted(rows: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        weights = {"churned": rows["weight"], "plan": rows["weight"]}
        return pick(rows, "usage", "city"), pick(rows, "churned", "plan"), weights

    two = network({"churned": 1, "plan": 3})
    two.compile(
        optimizers.SGD(0.3),
        {"churned": binary, "plan": sparse},
        loss_weights={"churned": 1.0, "plan": 0.4},
        metrics={
            "churned": [
                metrics.AUC(from_logits=True, name="auc"),
                OfLogits(metrics.Precision(name="precision")),
                OfLogits(metrics.Recall(0.3, name="recall")),
            ],
            "plan": [metrics.SparseCategoricalAccuracy(name="accuracy")],
        },
        weighted_metrics={
            "churned": [metrics.AUC(from_logits=True, name="wauc")],
            "plan": [metrics.SparseCategoricalAccuracy(name="waccuracy")],
        },
        run_eagerly=True,  # Traced, Keras counts a short batch fully in each output's loss.
    )
    x, y, weights = weighted(train)
    runs = {
        "two": fit_run(
            two, x, y, sample_weight=weights, validation_data=weighted(test), epochs=3
        )
    }

    def one_output(
        name: str, units: int, loss: losses.Loss, rate: float
    ) -> keras.Model:
        inner = network({name: units})
        model = keras.Model(inner.input, inner.output[name])
        model.compile(optimizers.SGD(rate), loss)
        return model

    held_out = pick(test, "usage", "city")
    runs["classes"] = fit_run(
        one_output("plan", 3, sparse, 0.3),
        x,
        train["plan"],
        class_weight={0: 0.5, 1: 3.0},
        validation_data=(held_out, test["plan"]),
        epochs=3,
    )
    runs["early"] = fit_run(
        one_output("churned", 1, binary, 0.5),
        x,
        train["churned"],
        validation_data=(held_out, test["churned"]),
        callbacks=[
            keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True)
        ],
        epochs=40,
    )
    frozen = one_output("churned", 1, binary, 0.3)
    frozen.get_layer("hidden").trainable = frozen.get_layer("norm").trainable = False
    frozen.compile(optimizers.SGD(0.3), binary)
    runs["frozen"] = fit_run(frozen, x, train["churned"], epochs=2)
    frozen.get_layer("hidden").trainable = frozen.get_layer("norm").trainable = True
    frozen.compile(optimizers.SGD(0.1), binary)
    runs["unfrozen"] = fit_run(frozen, x, train["churned"], epochs=2)
    runs |= {"train": train, "test": test}
    return {
        f"{name}/{key}": value
        for name, run in runs.items()
        for key, value in run.items()
    }


def write(name: str, arrays: Arrays) -> None:
    """Writes a checkpoint, since that is a file of named tensors that Millrace reads."""
    tf.raw_ops.SaveV2(
        prefix=str(FOLDER / name),
        tensor_names=list(arrays),
        shape_and_slices=[""] * len(arrays),
        tensors=[tf.constant(value) for value in arrays.values()],
    )


if __name__ == "__main__":
    write("optimizers", optimizer_runs())
    write("layers", layer_runs())
    write("losses", loss_values())
    write("masks", masked_runs())
    keras.utils.set_random_seed(0)
    write("fits", fit_runs())
