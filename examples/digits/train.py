"""Trains the example model, which reads a handwritten digit, and exports it to ./model.

Needs TensorFlow 2.19 and scikit-learn: python examples/digits/train.py

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, 1998, CC BY 4.0): 1,797 images of 8 x 8 pixels. The
drawings beside this script are images from it that were held out of training.
"""

import shutil
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits

HERE = Path(__file__).resolve().parent
SIDE = 8
SHADES = ".:+#"  # From no ink to full ink.
HELD_OUT = 360
DRAWINGS = {"three": 3, "seven": 7}


def shade(images: np.ndarray) -> np.ndarray:
    """Returns each pixel's index into SHADES."""
    return np.rint(images * (len(SHADES) - 1)).astype(int)


def draw(image: np.ndarray) -> str:
    rows = shade(image).reshape(SIDE, SIDE)
    return "".join("".join(SHADES[i] for i in row) + "\n" for row in rows)


def train(images: np.ndarray, labels: np.ndarray) -> keras.Model:
    network = keras.Sequential(
        [
            keras.Input([SIDE * SIDE]),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )
    network.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    # Drawings have four shades, and those that people type often have only two.
    versions = [images, shade(images) / (len(SHADES) - 1), np.rint(images)]
    network.fit(np.concatenate(versions), np.tile(labels, 3), 128, epochs=25, verbose=0)
    return network


def export(network: keras.Model, folder: Path) -> None:
    ink = np.ones(256, np.float32)
    ink[[0, ord(" "), ord("\r")]] = 0
    ink[list(SHADES.encode())] = np.linspace(0, 1, len(SHADES))

    def classify(pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"probabilities": network(pixels)}

    def read(drawing: tf.Tensor) -> dict[str, tf.Tensor]:
        lines = tf.compat.v1.strings.split([drawing + "\n" * SIDE], "\n").values[:SIDE]
        characters = tf.io.decode_raw(lines, tf.uint8, fixed_length=SIDE)
        pixels = tf.gather(ink, tf.cast(characters, tf.int32))
        scores = network(tf.reshape(pixels, [1, SIDE * SIDE]))[0]
        return {"digit": tf.argmax(scores), "confidence": tf.reduce_max(scores)}

    archive = keras.export.ExportArchive()
    archive.track(network)
    archive.add_endpoint("serving_default", read, [tf.TensorSpec([], tf.string, "drawing")])
    archive.add_endpoint("pixels", classify, [tf.TensorSpec([None, SIDE * SIDE], name="pixels")])
    shutil.rmtree(folder, ignore_errors=True)
    archive.write_out(str(folder), verbose=False)


def main() -> None:
    keras.utils.set_random_seed(0)
    images, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(labels))
    images, labels = (images[order] / 16).astype(np.float32), labels[order]
    network = train(images[HELD_OUT:], labels[HELD_OUT:])
    guesses = np.argmax(network(images[:HELD_OUT]), axis=1)
    print(f"Accuracy on {HELD_OUT} held-out images: {np.mean(guesses == labels[:HELD_OUT]):.1%}")
    export(network, HERE / "model")
    for name, digit in DRAWINGS.items():
        first = np.flatnonzero(labels[:HELD_OUT] == digit)[0]
        (HERE / f"{name}.txt").write_text(draw(images[first]))


if __name__ == "__main__":
    main()
