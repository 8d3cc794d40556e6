"""Builds Keras architectures that the model zoo lacks, as cases for its checker and its race.

    PYTHONPATH=../shared/models python benchmarks/architectures.py [--cache DIR]
    ../shared/models/race.py --cases ~/.cache/millrace/architectures -- ./millrace
"""

import argparse
from collections.abc import Callable

import keras
import tensorflow as tf
from keras import applications, layers

from cases import CACHE_ROOT
from zoo import builder, samples
from zoo.builder import BENCH, Inputs, Recipe
from zoo.keras_tools import Positions, application, encoder_block, exported, image_inputs


def normal(*shape: int) -> Inputs:
    return lambda rng: {"x": samples.normal(rng, *shape)}


def ids(count: int, *shape: int) -> Inputs:
    return lambda rng: {"x": rng.integers(1, count, shape).astype("int32")}


def dilated_1d() -> keras.Model:
    signal = keras.Input((1024, 8), name="x")
    x = layers.Conv1D(64, 7, padding="same", activation="relu")(signal)
    for rate in (1, 2, 4, 8):
        x = x + layers.Conv1D(64, 3, padding="causal", dilation_rate=rate, activation="relu")(x)
    x = layers.SeparableConv1D(128, 9, activation="relu")(layers.MaxPooling1D(2)(x))
    return keras.Model(signal, layers.Dense(10)(layers.GlobalMaxPooling1D()(x)))


def volume_3d() -> keras.Model:
    x = volume = keras.Input((16, 48, 48, 1), name="x")
    for width in (16, 32, 64):
        x = layers.Conv3D(width, 3, padding="same")(x)
        x = layers.MaxPooling3D()(layers.ReLU()(layers.BatchNormalization()(x)))
    return keras.Model(volume, layers.Dense(10)(layers.GlobalAveragePooling3D()(x)))


def grouped() -> keras.Model:
    """Groups of four channels, as in ResNeXt, with the ops that Keras would hide inside XLA."""
    image = keras.Input((112, 112, 3), name="image")
    x = layers.Conv2D(128, 3, 2, padding="same", activation="relu")(image)
    for _ in range(3):
        x = layers.Conv2D(128, 1)(GroupedConvolution(32)(x)) + x
    return keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))


class GroupedConvolution(layers.Layer):
    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def build(self, shape: tuple[int, ...]) -> None:
        self.filter = self.add_weight(shape=(3, 3, shape[-1] // self.groups, shape[-1]))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.relu(tf.nn.conv2d(x, self.filter, 1, "SAME"))


def autoencoder() -> keras.Model:
    x = image = keras.Input((128, 128, 3), name="image")
    skips = []
    for width in (16, 32, 64):
        skips.append(x := layers.Conv2D(width, 3, padding="same", activation="relu")(x))
        x = layers.AveragePooling2D(2)(x)
    x = layers.concatenate([layers.UpSampling2D(interpolation="bilinear")(x), skips.pop()])
    for width in (32, 16):
        x = layers.Conv2DTranspose(width, 3, 2, padding="same", activation="relu")(x)
        x = layers.concatenate([x, skips.pop()])
    return keras.Model(image, layers.Conv2D(3, 3, padding="same")(x))


def vision_transformer() -> keras.Model:
    image = keras.Input((224, 224, 3), name="image")
    x = Positions()(layers.Reshape((196, 192))(layers.Conv2D(192, 16, 16)(image)))
    for _ in range(4):
        x = encoder_block(x, heads=3)
    return keras.Model(image, layers.Dense(100)(x[:, 0]))


def two_way_gru() -> keras.Model:
    tokens = keras.Input((None,), dtype="int32", name="x")
    x = layers.Bidirectional(layers.GRU(64, return_sequences=True))(layers.Embedding(5000, 64)(tokens))
    return keras.Model(tokens, layers.Dense(5)(layers.GRU(64)(x)))


def recommender() -> keras.Model:
    """The dot products of all pairs of a row's embeddings, as in DLRM."""
    fields = keras.Input((26,), dtype="int32", name="x")
    vectors = layers.Embedding(100_000, 16)(fields)
    pairs = layers.Flatten()(layers.Dot(axes=2)([vectors, vectors]))
    x = layers.concatenate([pairs, layers.GlobalAveragePooling1D()(vectors)])
    for width in (256, 64):
        x = layers.Dense(width, activation="relu")(x)
    return keras.Model(fields, layers.Dense(1)(x))


def attentive_recommender() -> keras.Model:
    """Attention with small heads over a user's short history."""
    history = keras.Input((20,), dtype="int32", name="x")
    x = encoder_block(layers.Embedding(50_000, 32)(history), heads=4)
    return keras.Model(history, layers.Dense(8)(layers.GlobalAveragePooling1D()(x)))


def own(name: str, create: Callable[[], keras.Model], inputs: Inputs) -> Recipe:
    return Recipe(name, create.__name__, inputs, exported(create, inputs), tags=BENCH)


def stock(name: str, create: Callable[..., keras.Model], low: int = -1, high: int = 1) -> Recipe:
    export = application(create, 160, low, high)
    return Recipe(name, create.__name__, image_inputs(1, 160, low, high), export, tags=BENCH)


RECIPES = [
    stock("densenet121", applications.DenseNet121),
    stock("xception", applications.Xception),
    stock("inception_v3", applications.InceptionV3),
    stock("mobilenet_v3", applications.MobileNetV3Small, 0, 255),
    own("dilated_1d", dilated_1d, normal(4, 1024, 8)),
    own("volume_3d", volume_3d, normal(1, 16, 48, 48, 1)),
    own("grouped", grouped, image_inputs(1, 112)),
    own("autoencoder", autoencoder, image_inputs(1, 128)),
    own("vision_transformer", vision_transformer, image_inputs(1, 224)),
    own("two_way_gru", two_way_gru, ids(5000, 8, 60)),
    own("recommender", recommender, ids(100_000, 256, 26)),
    own("attentive_recommender", attentive_recommender, ids(50_000, 128, 20)),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    builder.add_arguments(parser, default_cache=CACHE_ROOT / "architectures")
    options = parser.parse_args()
    builder.build_all({options.cache: RECIPES}, options.only, options.force)
