"""Drives every REST call of `millrace serve` with curl, and checks the answers.

The models are TensorFlow Serving's samples in ../shared/models/public, and a Keras
export. TensorFlow computes the expected values.
Run it with an interpreter that has TensorFlow 2.19: python interop/check_serving_rest.py
Other arguments go to unittest.
"""

import base64
import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# Or TensorFlow looks for a cloud metadata server.
os.environ.setdefault("NO_GCE_CHECK", "true")

import numpy as np
import tensorflow as tf
from google.protobuf import json_format
from numpy.testing import assert_allclose, assert_array_equal
from serving_process import SAMPLES, Server, install
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

MODELS = {
    "tf1": "serving_tf1_regress",
    "tf2": "serving_tf2_classify",
    "counter": "serving_counter",
}
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
RANDOM = np.random.default_rng(1)
URL = ""


def export_models() -> None:
    for name, sample in MODELS.items():
        install(SAMPLES / sample / "model", FOLDER / name, 123)
    for version in (1, 2):
        tf.keras.utils.set_random_seed(version)
        image = tf.keras.Input((32, 32, 3), name="image")
        count = tf.keras.Input((1,), dtype="int64", name="count")
        seen = tf.keras.layers.GlobalAveragePooling2D()(
            tf.keras.layers.Conv2D(4, 3)(image)
        )
        known = tf.keras.layers.Flatten()(tf.keras.layers.Embedding(10, 4)(count))
        scores = tf.keras.layers.Dense(3, activation="softmax")(seen + known)
        model = tf.keras.Model(
            {"image": image, "count": count}, {"scores": scores, "seen": seen}
        )
        model.export(str(FOLDER / "keras" / str(version)), verbose=False)

    def text(s: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"text": s, "raw_bytes": s, "length": tf.strings.length(s)}

    def floats(x: tf.Tensor) -> tf.Tensor:
        return tf.identity(x)

    signatures = {
        "text": tf.function(text, input_signature=[tf.TensorSpec([None], tf.string)]),
        "floats": tf.function(floats, input_signature=[tf.TensorSpec([None])]),
    }
    tf.saved_model.save(tf.Module(), str(FOLDER / "echo/1"), signatures)


def setUpModule() -> None:
    global URL
    unittest.addModuleCleanup(SCRATCH.cleanup)
    tf.get_logger().setLevel("ERROR")
    export_models()
    versions = (
        'model_version_policy { all {} } version_labels { key: "stable" value: 1 }'
    )
    configs = [
        f'config {{ name: "{name}" base_path: "{FOLDER / name}" model_platform: "tensorflow" '
        f"{versions if name == 'keras' else ''} }}"
        for name in (*MODELS, "keras", "echo")
    ]
    (FOLDER / "models.config").write_text(
        f"model_config_list {{ {' '.join(configs)} }}"
    )
    server = Server(
        f"--model_config_file={FOLDER / 'models.config'}",
        "--allow_version_labels_for_unavailable_models",
        "--rest_api_enable_cors_support",
        "--max-request-mb=4",
    )
    unittest.enterModuleContext(server)
    URL = server.rest


def curl(path: str, *options: str, body: bytes | None = None) -> tuple[int, bytes]:
    command = [
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "-m",
        "60",
        "-w",
        "%{http_code}",
        *options,
    ]
    if body is not None:
        command += ["--data-binary", "@-"]
    output = subprocess.run(
        [*command, URL + path], input=body, capture_output=True, check=True
    )
    return int(output.stdout[-3:]), output.stdout[:-3]


def call(path: str, **request: Any) -> Any:
    code, text = curl(
        f"/v1/models/{path}", body=json.dumps(request).encode() if request else None
    )
    assert code == 200, (code, text)
    return json.loads(text)


def reference(folder: str, signature: str, **inputs: Any) -> dict[str, Any]:
    model = tf.saved_model.load(str(FOLDER / folder))
    outputs = model.signatures[signature](
        **{k: tf.constant(v) for k, v in inputs.items()}
    )
    return {name: value.numpy() for name, value in outputs.items()}


def example(**features: float) -> bytes:
    message = tf.train.Example()
    for name, value in features.items():
        message.features.feature[name].float_list.value.append(value)
    return bytes(message.SerializeToString())


def b64(data: bytes) -> dict[str, str]:
    return {"b64": base64.b64encode(data).decode()}


class Samples(unittest.TestCase):
    def test_predict(self) -> None:
        for name in ("tf1", "tf2"):
            # TensorFlow Serving's own tests send a vector, whatever shape the signature states.
            self.assertEqual(
                call(f"{name}:predict", instances=[2.0, 3, 4]),
                {"predictions": [3.0, 3.5, 4.0]},
            )
            self.assertEqual(
                call(f"{name}/versions/123:predict", inputs=[2.0]), {"outputs": [3.0]}
            )

    def test_classify_and_regress(self) -> None:
        for name in ("tf1", "tf2"):
            serialized = [example(x=1.25), example(x=-7.1)]
            request = {"examples": [{"x": 1.25}, {}], "context": {"x": [-7.1]}}
            scores = reference(f"{name}/123", "classify_x_to_y", inputs=serialized)[
                "scores"
            ]
            rows = call(
                f"{name}:classify", signature_name="classify_x_to_y", **request
            )["results"]
            self.assertEqual(
                [[label for label, _ in row] for row in rows], [[""], [""]]
            )
            assert_allclose(
                [[score for _, score in row] for row in rows], scores, rtol=1e-6
            )

            values = reference(f"{name}/123", "regress_x_to_y", inputs=serialized)[
                "outputs"
            ]
            answer = call(f"{name}:regress", signature_name="regress_x_to_y", **request)
            assert_allclose(answer["results"], values.ravel(), rtol=1e-6)
            encoded = [b64(one) for one in serialized]
            answer = call(
                f"{name}:predict", instances=encoded, signature_name="regress_x_to_y"
            )
            assert_allclose(answer["predictions"], values, rtol=1e-6)

    def test_counter_keeps_its_state(self) -> None:
        add = {"signature_name": "incr_counter_by", "inputs": {"delta": 3.0}}
        self.assertEqual(call("counter:predict", **add), {"outputs": 3.0})
        self.assertEqual(call("counter:predict", **add), {"outputs": 6.0})
        read = call("counter:predict", signature_name="get_counter", inputs={})
        self.assertEqual(read, {"outputs": 6.0})

    def test_status(self) -> None:
        good = {
            "state": "AVAILABLE",
            "status": {"error_code": "OK", "error_message": ""},
        }
        self.assertEqual(
            call("tf1"), {"model_version_status": [{"version": "123", **good}]}
        )
        self.assertEqual(len(call("keras")["model_version_status"]), 2)
        self.assertEqual(
            call("keras/versions/1")["model_version_status"][0]["version"], "1"
        )

    def test_metadata(self) -> None:
        for name, version in (
            ("tf1", 123),
            ("tf2", 123),
            ("counter", 123),
            ("keras", 2),
        ):
            stored = saved_model_pb2.SavedModel.FromString(
                (FOLDER / name / str(version) / "saved_model.pb").read_bytes()
            )
            signatures = {
                key: as_json(value)
                for key, value in stored.meta_graphs[0].signature_def.items()
            }
            expected = {
                "model_spec": {
                    "name": name,
                    "signature_name": "",
                    "version": str(version),
                },
                "metadata": {"signature_def": {"signature_def": signatures}},
            }
            self.assertEqual(call(f"{name}/metadata"), expected)


def as_json(signature: meta_graph_pb2.SignatureDef) -> Any:
    return json_format.MessageToDict(
        signature,
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
    )


class Keras(unittest.TestCase):
    def setUp(self) -> None:
        self.inputs: dict[str, Any] = {
            "image": RANDOM.random((3, 32, 32, 3), dtype=np.float32),
            "count": np.array([[0], [9], [4]], dtype=np.int64),
        }
        self.columns = {name: value.tolist() for name, value in self.inputs.items()}

    def check(self, outputs: dict[str, Any], version: int) -> None:
        expected = reference(f"keras/{version}", "serving_default", **self.inputs)
        self.assertEqual(outputs.keys(), expected.keys())
        for name, value in expected.items():
            assert_allclose(outputs[name], value, rtol=1e-4, atol=1e-6)

    def test_rows(self) -> None:
        rows = [
            {name: value[i] for name, value in self.columns.items()} for i in range(3)
        ]
        answer = call("keras:predict", instances=rows)["predictions"]
        self.check({name: [row[name] for row in answer] for name in answer[0]}, 2)

    def test_columns_by_version_and_label(self) -> None:
        by_version = call("keras/versions/1:predict", inputs=self.columns)
        self.check(by_version["outputs"], 1)
        self.assertEqual(
            call("keras/labels/stable:predict", inputs=self.columns), by_version
        )
        self.assertEqual(
            call("keras/labels/stable/metadata")["model_spec"]["version"], "1"
        )


class Encodings(unittest.TestCase):
    def test_text_and_bytes(self) -> None:
        text = 'a "b" \\ \n \0 </script> é 日本 😀'
        answer = call(
            "echo:predict", signature_name="text", instances=[text, b64(b"\xff\0")]
        )
        self.assertEqual(
            answer["predictions"],
            [
                {
                    "text": text,
                    "raw_bytes": b64(text.encode()),
                    "length": len(text.encode()),
                },
                {"text": b64(b"\xff\0"), "raw_bytes": b64(b"\xff\0"), "length": 2},
            ],
        )

    def test_floats_survive_gzip_both_ways(self) -> None:
        x = RANDOM.integers(0, 2**32, 50_000, dtype=np.uint32).view(np.float32)
        x[:3] = np.nan, np.inf, -np.inf
        request = json.dumps(
            {"signature_name": "floats", "inputs": x.tolist()}
        ).encode()
        headers = ["-H", "Content-Encoding: gzip", "-H", "Accept-Encoding: gzip"]
        _, packed = curl(
            "/v1/models/echo:predict", *headers, body=gzip.compress(request, 1)
        )
        assert_array_equal(
            np.float32(json.loads(gzip.decompress(packed))["outputs"]), x
        )

    def test_errors(self) -> None:
        for path, body, code, phrase in (
            ("tf1:predict", b"", 400, "The document is empty"),
            (
                "tf1:predict",
                b'{"instances": ["a"]}',
                400,
                "not of expected type: float",
            ),
            ("tf1:predict", b" " * (5 << 20), 413, "larger than the limit"),
            ("tf1:regress", b'{"examples": [{"x": 1.0}]}', 400, "ignature"),
            ("tf1/versions/7:predict", b'{"instances": [1]}', 404, "Specific(tf1, 7)"),
            ("absent:predict", b'{"instances": [1]}', 404, "Latest(absent)"),
            ("tf1:explain", b"{}", 400, "Malformed request"),
        ):
            found, text = curl(f"/v1/models/{path}", body=body)
            self.assertEqual(found, code, text)
            self.assertIn(phrase, json.loads(text)["error"])

    def test_preflight(self) -> None:
        code, text = curl(
            "/v1/models/tf1:predict", "-i", "-X", "OPTIONS", "-H", "Origin: null"
        )
        self.assertEqual(code, 200)
        self.assertIn(b"Access-Control-Allow-Origin: *", text)

    def test_health_and_metrics(self) -> None:
        self.assertEqual([curl(path)[0] for path in ("/readyz", "/livez")], [200, 200])
        call("tf2:predict", instances=[1.0])
        page = curl("/monitoring/prometheus/metrics")[1].decode()
        self.assertIn(
            ':tensorflow:serving:request_count{model_name="tf2",status="OK"}', page
        )
        self.assertIn('millrace_serving_calls_seconds_bucket{model="tf2"', page)


if __name__ == "__main__":
    unittest.main()
