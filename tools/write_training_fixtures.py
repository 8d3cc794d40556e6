"""Records what Keras's optimizers, layers and losses compute, for the tests of `nn`.

Run it with TensorFlow 2.19 and Keras 3 installed: python tools/write_training_fixtures.py
"""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, losses, optimizers
from keras.optimizers import schedules

FOLDER = Path(__file__).resolve().parent.parent / "core/src/test/resources/fixtures/training"
STEPS = 20
RANDOM = np.random.default_rng(0)

Arrays = dict[str, np.ndarray]


def normal(*shape: int) -> np.ndarray:
    return RANDOM.normal(size=shape).astype(np.float32)


def all_optimizers() -> dict[str, optimizers.Optimizer]:
    warm_cosine = schedules.CosineDecay(0.0, 10, alpha=0.1, warmup_target=0.3, warmup_steps=5)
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
        "adagrad_tuned": optimizers.Adagrad(0.2, initial_accumulator_value=0.0, epsilon=0.01),
        "clip_value": optimizers.SGD(0.3, clipvalue=0.05),
        "clip_norm": optimizers.SGD(0.3, clipnorm=0.2),
        "global_clip_norm": optimizers.SGD(0.3, global_clipnorm=0.5),
        "warm_cosine": optimizers.SGD(warm_cosine),
        "linear": optimizers.SGD(schedules.PolynomialDecay(0.3, 15, end_learning_rate=0.03)),
        "exponential": optimizers.AdamW(schedules.ExponentialDecay(0.05, 4, 0.5), weight_decay=0.3),
        "staircase": optimizers.SGD(schedules.ExponentialDecay(0.3, 4, 0.5, staircase=True)),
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
        return "/".join(weight.path.split("/")[-2 if "attention" in weight.path else -1 :])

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
    return layer_run(layer, normal(2, 4, 5), lambda x, **_: layer(x, x, use_causal_mask=causal))


def layer_runs() -> Arrays:
    runs = {
        "dense": layer_run(layers.Dense(3), normal(2, 3, 4)),
        "conv": layer_run(layers.Conv2D(3, 3, padding="same"), normal(2, 5, 4, 2)),
        "strided_conv": layer_run(layers.Conv2D(3, 2, 2, use_bias=False), normal(2, 5, 4, 2)),
        "max_pool": layer_run(layers.MaxPool2D(2), normal(2, 5, 4, 2)),
        "avg_pool": layer_run(layers.AvgPool2D(3, 2, "same"), normal(2, 5, 4, 2)),
        "global_avg_pool": layer_run(layers.GlobalAvgPool2D(), normal(2, 5, 4, 2)),
        "batch_norm": layer_run(layers.BatchNormalization(), normal(6, 3)),
        "image_batch_norm": layer_run(layers.BatchNormalization(momentum=0.5), normal(2, 3, 2, 3)),
        "layer_norm": layer_run(layers.LayerNormalization(), normal(2, 3, 4)),
        "embedding": layer_run(layers.Embedding(5, 3), np.array([[4, 0, 4], [1, 2, 0]])),
        "lstm": layer_run(layers.LSTM(3), normal(2, 4, 5)),
        "lstm_sequence": layer_run(layers.LSTM(3, return_sequences=True), normal(2, 4, 5)),
        "attention": attention_run(causal=False),
        "causal_attention": attention_run(causal=True),
    }
    return {f"{name}/{key}": value for name, run in runs.items() for key, value in run.items()}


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
    values = {name: loss(targets, predictions).numpy() for name, loss in functions.items()}
    return {"predictions": predictions, "targets": targets, **values}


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
