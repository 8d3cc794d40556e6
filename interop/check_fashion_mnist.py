"""Checks that TensorFlow reaches Millrace's accuracy with the model that Millrace trained.

After `examples/run fashion-mnist OUT`, run this with an interpreter that has TensorFlow 2.19:
python interop/check_fashion_mnist.py OUT
"""

import argparse
import gzip
import os
import sys
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("NO_GCE_CHECK", "true")  # Or TensorFlow looks for a cloud metadata server.

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

# Rounding may tip an image whose two best logits nearly tie.
MOST_IMAGES_APART = 2
BATCH_SIZE = 500


def read_idx(folder: Path, name: str) -> np.ndarray:
    zipped = folder / f"{name}.gz"
    data = gzip.decompress(zipped.read_bytes()) if zipped.exists() else (folder / name).read_bytes()
    rank = data[3]
    dims = np.frombuffer(data, ">i4", rank, offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(dims)


def logged_accuracy(logs: Path) -> float:
    """Returns the last accuracy in the event files, as TensorFlow's own reader finds it."""
    records = tf.data.TFRecordDataset([str(file) for file in logs.glob("*tfevents*")])
    events = [tf.compat.v1.Event.FromString(record.numpy()) for record in records]
    points = [
        (event.wall_time, value.simple_value)
        for event in events
        for value in event.summary.value
        if value.tag == "accuracy"
    ]
    if not points:
        sys.exit(f"{logs} holds no accuracy.")
    return float(max(points)[1])


def predict(folder: Path, images: np.ndarray) -> np.ndarray:
    model = tf.saved_model.load(str(folder))
    serve = model.signatures["serving_default"]
    inputs = serve.structured_input_signature[1]
    if inputs != {"images": tf.TensorSpec([None, 28, 28, 1], tf.float32, "images")}:
        sys.exit(f"The model should take images, float32 [?, 28, 28, 1], but takes {inputs}.")
    batches = np.split(images, range(BATCH_SIZE, len(images), BATCH_SIZE))
    return np.concatenate([serve(images=batch)["logits"] for batch in batches]).argmax(-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder that the example wrote")
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--min-accuracy", type=float, default=0.9)
    options = parser.parse_args()

    images = read_idx(options.data, "t10k-images-idx3-ubyte")[..., None].astype(np.float32) / 255
    labels = read_idx(options.data, "t10k-labels-idx1-ubyte")
    theirs = float(np.mean(predict(options.out / "model", images) == labels))
    ours = logged_accuracy(options.out / "logs/test")
    print(f"Accuracy on {len(labels)} test images: Millrace {ours:.4f}, TensorFlow {theirs:.4f}")
    if round(abs(theirs - ours) * len(labels)) > MOST_IMAGES_APART:
        sys.exit("The accuracies differ.")
    if theirs < options.min_accuracy:
        sys.exit(f"The accuracy is below {options.min_accuracy}.")


if __name__ == "__main__":
    main()
