"""Compares `millrace run` with TensorFlow on photos, and on rows for models that parse examples.

    python interop/check_scoring.py

The photos are saved by Pillow in each colour model, format and orientation. The models parse with
each of TensorFlow's ops, in TF1 and TF2 graphs.
"""

import csv
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

MILLRACE = Path(__file__).resolve().parent.parent / "millrace"
SIZE = (10, 14)
ROWS: list[dict[str, Any]] = [
    {"age": 41.5, "n": [3, 4], "city": "Oslo", "tags": ["a", "bc"], "clicks": [1, 2]},
    {"age": 2.0, "tags": ["d"], "steps": [0.5, 1.5, 2.5]},
    {"age": -7.0, "city": "Malmö", "clicks": [5]},
]
FEATURES = {
    "age": tf.io.FixedLenFeature([], tf.float32),
    "n": tf.io.FixedLenFeature([2], tf.int64, [7, 8]),
    "city": tf.io.FixedLenFeature([], tf.string, "nowhere"),
    "tags": tf.io.VarLenFeature(tf.string),
    "clicks": tf.io.RaggedFeature(tf.int64),
    "steps": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
}


def run(model: Path, *options: str | Path) -> list[dict[str, Any]]:
    command = [MILLRACE, "run", model, "--output-format=jsonl", *options]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in text.splitlines()]


def save(folder: Path, functions: dict[str, tuple[Callable[..., Any], Any]]) -> None:
    signatures = {
        name: tf.function(function).get_concrete_function(spec)
        for name, (function, spec) in functions.items()
    }
    tf.saved_model.save(tf.Module(), str(folder), signatures)


def write_photos(folder: Path) -> None:
    folder.mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (3, 4, 4), np.uint8)
    bands = [Image.fromarray(noise[..., i]).resize((96, 64)) for i in range(4)]
    photo = Image.merge("RGB", bands[:3])
    for mode in ("RGB", "L", "CMYK"):
        photo.convert(mode).save(folder / f"{mode}.jpg", quality=95)
    for mode in ("RGB", "L", "P", "1"):
        photo.convert(mode).save(folder / f"{mode}.png")
    Image.merge("RGBA", bands).save(folder / "RGBA.png")
    Image.merge("LA", bands[:2]).save(folder / "LA.png")
    for name in ("RGB.gif", "RGB.bmp"):
        photo.save(folder / name)
    photo.convert("L").save(folder / "L.bmp")
    photo.save(folder / "progressive.JPG", progressive=True, quality=95)
    photo.save(folder / "misnamed.jpg", "PNG")
    for code in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = code
        photo.save(folder / f"turned{code}.jpg", exif=exif, quality=95)
        photo.save(folder / f"turned{code}.png", exif=exif)


def check_photos(folder: Path) -> None:
    photos, model = folder / "photos", folder / "echo"
    write_photos(photos)
    modes = {"L": 1, "RGB": 3, "RGBA": 4}
    specs = {mode: tf.TensorSpec([None, *SIZE, n]) for mode, n in modes.items()}
    save(model, {mode: (lambda x: {"y": x}, spec) for mode, spec in specs.items()})
    given = ["--inputs", str(photos), "--signature"]
    for mode in modes:
        rows = run(model, *given, mode, "--pixels=0..255")
        assert [row["file"] for row in rows] == sorted(map(str, photos.iterdir()))
        for row in rows:
            shown = ImageOps.exif_transpose(Image.open(row["file"]))
            pixels = np.atleast_3d(np.asarray(shown.convert(mode), np.float32))
            # Pillow has another inverse DCT than TensorFlow's default, and rounds grey otherwise.
            close = 5 if Image.open(row["file"]).format == "JPEG" else 1.01
            expected = tf.image.resize(pixels, SIZE)
            np.testing.assert_allclose(
                row["y"], expected, atol=close, err_msg=row["file"]
            )
    one = photos / "RGB.jpg"
    resized = tf.image.resize(tf.io.decode_image(one.read_bytes()), SIZE).numpy()
    prepare = tf.keras.applications.imagenet_utils.preprocess_input
    for word, mode in (("-1..1", "tf"), ("torch", "torch"), ("caffe", "caffe")):
        (row,) = run(model, "--inputs", one, "--signature=RGB", "--pixels", word)
        np.testing.assert_allclose(
            row["y"], prepare(resized.copy(), mode=mode), atol=1e-4
        )
    print(f"{len(rows)} photos agree in {len(modes)} colour models.")


def summarize(parsed: dict[str, Any]) -> dict[str, Any]:
    """Takes the features of a batch, or of one example."""
    words = tf.sparse.to_dense(parsed["tags"])
    return {
        "years": parsed["age"],
        "pair": parsed["n"],
        "place": parsed["city"],
        "words": tf.strings.reduce_join(words, -1),
        "sum": tf.reduce_sum(parsed["clicks"], -1),
        "walk": tf.reduce_sum(parsed["steps"], -1),
    }


def batched(examples: Any) -> dict[str, Any]:
    return summarize(tf.io.parse_example(examples, FEATURES))


def single(example: Any) -> dict[str, Any]:
    return summarize(tf.io.parse_single_example(example, FEATURES))


def mapped(examples: Any) -> dict[str, Any]:
    types = {"years": tf.float32, "pair": tf.int64, "place": tf.string}
    types |= {"words": tf.string, "sum": tf.int64, "walk": tf.float32}
    return dict(tf.map_fn(single, examples, fn_output_signature=types))


def branched(examples: Any) -> dict[str, Any]:
    inner = tf.function(batched)
    choice = tf.size(examples) > 1
    return dict(tf.cond(choice, lambda: inner(examples), lambda: batched(examples)))


def save_tf1(folder: Path, parse: Callable[[Any], dict[str, Any]]) -> None:
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        examples = v1.placeholder(tf.string, [None])
        v1.saved_model.simple_save(
            session, str(folder), {"inputs": examples}, parse(examples)
        )
    v1.enable_control_flow_v2()


def serialize(row: dict[str, Any]) -> bytes:
    example = tf.train.Example()
    for name, cell in row.items():
        values = cell if isinstance(cell, list) else [cell]
        feature = example.features.feature[name]
        if isinstance(values[0], str):
            feature.bytes_list.value.extend(value.encode() for value in values)
        elif isinstance(values[0], int):
            feature.int64_list.value.extend(values)
        else:
            feature.float_list.value.extend(values)
    return bytes(example.SerializeToString())


def check_examples(folder: Path) -> None:
    lines, table = folder / "rows.jsonl", folder / "rows.csv"
    lines.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(FEATURES))
        writer.writeheader()
        for row in ROWS:
            writer.writerow(
                {k: v if k == "city" else json.dumps(v) for k, v in row.items()}
            )
    results = batched(tf.constant([serialize(row) for row in ROWS]))
    columns = {name: value.numpy().tolist() for name, value in results.items()}
    for name in ("place", "words"):
        columns[name] = [text.decode() for text in columns[name]]
    expected = [{name: columns[name][i] for name in columns} for i in range(len(ROWS))]
    vector = tf.TensorSpec([None], tf.string)
    functions: dict[str, tuple[Callable[..., Any], Any]] = {
        function.__name__: (function, vector)
        for function in (batched, mapped, branched)
    }
    functions["single"] = (single, tf.TensorSpec([], tf.string))
    save(folder / "tf2", functions)
    models = [("tf2", name) for name in functions]
    for parse in (batched, mapped, branched):
        save_tf1(folder / parse.__name__, parse)
        models.append((parse.__name__, "serving_default"))
    for model, signature in models:
        for rows in (lines, table):
            given = run(folder / model, "--signature", signature, "--inputs", rows)
            assert given == expected, (model, signature, rows, given)
    print(f"{len(models)} models that parse examples agree, from JSON and from CSV.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        check_examples(Path(scratch))
        check_photos(Path(scratch))


if __name__ == "__main__":
    main()
