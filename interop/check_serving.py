"""Drives `millrace serve` with TensorFlow Serving's own Python client.

Run it with TensorFlow's Python. It installs the client into Millrace's cache folder.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import grpc
import keras
import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from serving_process import SAMPLES, Server, install, wait_until
from tensorflow.core.protobuf import saved_model_pb2

CLIENT = "tensorflow-serving-api==2.19.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "millrace"
CLIENT_FOLDER = CACHE / CLIENT.replace("==", "-")
if not (CLIENT_FOLDER / "tensorflow_serving").exists():
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
    subprocess.run([*pip, "--target", str(CLIENT_FOLDER), CLIENT], check=True)
sys.path.append(str(CLIENT_FOLDER))

from tensorflow_serving.apis import (
    classification_pb2,
    get_model_metadata_pb2,
    get_model_status_pb2,
    inference_pb2,
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
    regression_pb2,
)

Code = grpc.StatusCode
TIMEOUT = 20
AVAILABLE, END = 30, 50
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"
TF1, TF2, COUNTER = (
    SAMPLES / f"serving_{name}" / "model"
    for name in ("tf1_regress", "tf2_classify", "counter")
)
X_IS_2 = "features { feature { key: 'x' value { float_list { value: 2 } } } }"
X_IS_4 = X_IS_2.replace("2", "4")
EXAMPLES = (
    f"input {{ example_list {{ examples {{ {X_IS_2} }} examples {{ {X_IS_4} }} }} }}"
)
WITH_CONTEXT = f"""input {{ example_list_with_context {{
  examples {{}} examples {{ {X_IS_4} }} context {{ {X_IS_2} }} }} }}"""
DTYPES = [
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "bool",
    "complex64",
    "complex128",
]


class Client:
    def __init__(self, channel: grpc.Channel) -> None:
        self.channel = channel
        self.predictions = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(channel)

    def predict(self, spec: str, **inputs: Any) -> Any:
        return self.predictions.Predict(prediction(spec, **inputs), TIMEOUT)

    def half_plus_two(self, spec: str) -> int:
        """Returns the version that answered. The shape is not the one that the models declare."""
        answer = self.predict(spec, x=[2.0, 4.0, 6.0])
        assert answer.outputs["y"].float_val == [3, 4, 5], answer
        assert answer.model_spec.signature_name == "serving_default"
        return int(answer.model_spec.version.value)

    def states(self, name: str) -> dict[int, int]:
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": name})
        answer = self.models.GetModelStatus(request, TIMEOUT)
        return {status.version: status.state for status in answer.model_version_status}

    def reload(self, config: str) -> None:
        request = model_management_pb2.ReloadConfigRequest()
        text_format.Parse(config, request.config)
        assert (
            self.models.HandleReloadConfigRequest(request, TIMEOUT).status.error_code
            == 0
        )

    def health(self) -> bytes:
        return bytes(
            self.channel.unary_unary("/grpc.health.v1.Health/Check")(b"", TIMEOUT)
        )


def prediction(spec: str, **inputs: Any) -> Any:
    request = text_format.Parse(
        f"model_spec {{ {spec} }}", predict_pb2.PredictRequest()
    )
    for name, value in inputs.items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
    return request


def fails(
    code: grpc.StatusCode, words: str, call: Callable[..., object], *given: Any
) -> None:
    try:
        call(*given)
    except grpc.RpcError as error:
        assert error.code() == code and words in error.details(), error
    else:
        raise AssertionError(f"Expected {code}: {words}")


def config_of(**models: Path | tuple[Path, str]) -> str:
    text = ""
    for name, model in models.items():
        base, more = model if isinstance(model, tuple) else (model, "")
        text += f"config {{ name: '{name}' base_path: '{base}' model_platform: 'tensorflow' {more} }}"
    return f"model_config_list {{ {text} }}"


def write(file: Path, text: str) -> Path:
    draft = file.with_suffix(".draft")
    draft.write_text(text)
    return draft.rename(file)


def check_examples(client: Client, name: str) -> None:
    def spec(signature: str) -> str:
        return f"model_spec {{ name: '{name}' signature_name: '{signature}' }}"

    stub = client.predictions
    for examples in (EXAMPLES, WITH_CONTEXT):
        request = classification_pb2.ClassificationRequest()
        answer = stub.Classify(
            text_format.Parse(spec("classify_x_to_y") + examples, request)
        )
        assert [row.classes[0].score for row in answer.result.classifications] == [3, 4]
        assert answer.model_spec.signature_name == "classify_x_to_y"
        request = regression_pb2.RegressionRequest()
        answer = stub.Regress(
            text_format.Parse(spec("regress_x_to_y") + examples, request)
        )
        assert [row.value for row in answer.result.regressions] == [3, 4]
    request.model_spec.signature_name = "classify_x_to_y"
    fails(Code.INVALID_ARGUMENT, "regression", stub.Regress, request)

    tasks = "".join(
        f"tasks {{ {spec(method + '_x_to_y')} method_name: 'tensorflow/serving/{method}' }}"
        for method in ("regress", "classify")
    )
    request = text_format.Parse(tasks + EXAMPLES, inference_pb2.MultiInferenceRequest())
    first, second = stub.MultiInference(request).results
    assert first.regression_result.regressions[1].value == 4
    assert second.classification_result.classifications[0].classes[0].score == 3
    request.tasks[0].method_name = "other"
    fails(
        Code.UNIMPLEMENTED,
        "Unsupported signature method_name",
        stub.MultiInference,
        request,
    )


def check_metadata(client: Client, name: str, model: Path) -> None:
    request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec={"name": name})
    fails(
        Code.INVALID_ARGUMENT,
        "at least one",
        client.predictions.GetModelMetadata,
        request,
    )
    request.metadata_field.append("signature_def")
    found = get_model_metadata_pb2.SignatureDefMap()
    assert (
        client.predictions.GetModelMetadata(request)
        .metadata["signature_def"]
        .Unpack(found)
    )
    stored = saved_model_pb2.SavedModel.FromString(
        (model / "saved_model.pb").read_bytes()
    )
    assert dict(found.signature_def) == dict(stored.meta_graphs[0].signature_def)


def check_counter(client: Client) -> None:
    def call(signature: str, **inputs: Any) -> float:
        answer = client.predict(
            f"name: 'counter' signature_name: '{signature}'", **inputs
        )
        return float(answer.outputs["output"].float_val[0])

    counts = [
        call("get_counter"),
        call("incr_counter"),
        call("incr_counter_by", delta=3.0),
    ]
    assert [*counts, call("reset_counter")] == [0, 1, 4, 0], counts


def export_echo(folder: Path) -> dict[str, Any]:
    """Saves a model that returns its inputs, one of each dtype, and returns values for them."""
    values = {name: tf.cast(tf.constant([[-3, 0, 200]]), name) for name in DTYPES}
    values["string"] = tf.constant([[b"", b"a", b"\xff"]])
    specs = {
        name: tf.TensorSpec([None, 3], value.dtype, name)
        for name, value in values.items()
    }
    echo = tf.function(lambda inputs: tf.nest.map_structure(tf.identity, inputs))
    tf.saved_model.save(tf.Module(), str(folder), echo.get_concrete_function(specs))
    return values


def check_dtypes(client: Client, values: dict[str, Any]) -> None:
    outputs = client.predict("name: 'echo'", **values).outputs
    for name, value in values.items():
        assert not outputs[name].tensor_content, name
        np.testing.assert_array_equal(
            tf.make_ndarray(outputs[name]), value.numpy(), strict=True
        )


def export_keras(folder: Path) -> Any:
    image = keras.Input((96, 96, 3), name="image")
    pooled = keras.layers.GlobalAveragePooling2D()(keras.layers.Conv2D(4, 3)(image))
    model = keras.Model(image, keras.layers.Dense(5, activation="softmax")(pooled))
    model.export(str(folder), verbose=False)
    return model


def check_keras(server: Server, model: Any) -> None:
    """`millrace serve MODEL`: concurrent calls, gzip, the printed line, and a drain."""
    client = Client(grpc.insecure_channel(server.grpc))
    images = np.random.default_rng(0).random((24, 1, 96, 96, 3), np.float32)
    expected = model(images[:, 0]).numpy()
    requests = [prediction("name: 'keras'", image=image) for image in images]
    printed = server.stdout().splitlines()[-1]
    pasted = subprocess.run(
        ["bash", "-c", printed], capture_output=True, check=True
    ).stdout
    np.testing.assert_allclose(
        json.loads(pasted)["outputs"], model(0 * images[0]), atol=1e-5
    )

    watch = client.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"", TIMEOUT)
    assert next(watch) == SERVING
    start = client.predictions.Predict.future
    calls = [
        start(request, TIMEOUT, compression=grpc.Compression.Gzip)
        for request in requests
    ]
    calls[0].result()
    server.process.terminate()
    assert next(watch) == NOT_SERVING
    for call, row in zip(calls, expected, strict=True):
        np.testing.assert_allclose(
            call.result().outputs["output_0"].float_val, row, atol=1e-5
        )
    assert server.process.wait(TIMEOUT) == 0


def check_reloads(client: Client, work: Path, server: Server) -> None:
    """The operator's file is polled, and a client's configuration is confined."""
    fails(Code.PERMISSION_DENIED, "--allow-path", client.reload, config_of(other=TF1))
    assert client.half_plus_two("name: 'tf1'") == 123

    write(work / "models", "model_config_list {")
    wait_until(
        lambda: "Invalid protobuf file" in server.stderr(),
        "the bad file to be reported",
    )
    assert client.half_plus_two("name: 'tf1'") == 123
    client.reload(config_of(renamed=work / "tf1"))
    assert client.half_plus_two("name: 'renamed'") == 123
    fails(
        Code.NOT_FOUND,
        "Servable not found for request: Latest(tf1)",
        client.predict,
        "name: 'tf1'",
    )

    write(work / "models", config_of(renamed=work / "tf2"))
    wait_until(
        lambda: client.states("renamed").get(2) == AVAILABLE, "the file to be read"
    )
    install(TF1, work / "tf2", 3)
    wait_until(lambda: client.states("renamed")[2] == END, "a new version")
    assert client.half_plus_two("name: 'renamed'") == 3


def check_tls(server: Server, certificate: bytes, key: bytes, socket: Path) -> None:
    """Mutual TLS, on both ports and on a Unix socket, for a model that appears late."""
    known = grpc.ssl_channel_credentials(certificate, key, certificate)
    client = Client(grpc.secure_channel(server.grpc, known))
    assert client.health() == NOT_SERVING
    install(TF1, socket.parent / "late", 5)
    wait_until(lambda: client.health() == SERVING, "the first version")
    answer = client.predict("name: 'default'", x=[2.0])
    assert answer.outputs["y"].tensor_content == np.float32(3).tobytes()
    name = [("grpc.ssl_target_name_override", "localhost")]
    assert Client(grpc.secure_channel(f"unix:{socket}", known, name)).states("default")[
        5
    ]
    stranger = grpc.secure_channel(
        server.grpc, grpc.ssl_channel_credentials(certificate)
    )
    for channel in (stranger, grpc.insecure_channel(server.grpc)):
        fails(Code.UNAVAILABLE, "", Client(channel).health)
    curl = [
        "curl",
        "-sf",
        "--cacert",
        "cert.pem",
        f"https://localhost:{server.rest_port}/v1/models/default",
    ]
    for identity in ([], ["--cert", "cert.pem", "--key", "key.pem"]):
        done = subprocess.run(
            curl + identity, cwd=socket.parent, capture_output=True, check=False
        )
        assert (b"AVAILABLE" in done.stdout) == bool(identity), done
    assert "grpc.lb_policy_name=grpclb has no effect" in server.stderr()


def make_certificate(work: Path) -> tuple[bytes, bytes]:
    """Returns a certificate and its key, in the older form that OpenSSL writes."""
    for command in (
        "genrsa -traditional -out key.pem 2048",
        "req -x509 -key key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost",
    ):
        subprocess.run(
            ["openssl", *command.split()], cwd=work, check=True, capture_output=True
        )
    return (work / "cert.pem").read_bytes(), (work / "key.pem").read_bytes()


def main(work: Path, servers: ExitStack) -> None:
    def start(*flags: str | Path) -> Server:
        server = Server(*flags, java_options="-XX:TieredStopAtLevel=1")
        servers.push(server)
        return server

    certificate, key = make_certificate(work)
    pem = {"server_cert": certificate, "server_key": key, "custom_ca": certificate}
    ssl = "".join(
        f"{name}: {json.dumps(text.decode())}\n" for name, text in pem.items()
    )
    secure = start(
        f"--model_base_path={work / 'late'}",
        f"--ssl_config_file={write(work / 'ssl', ssl + 'client_verify: true')}",
        f"--grpc_socket_path={work / 'socket'}",
        "--grpc_channel_arguments=grpc.max_connection_age_ms=2000,grpc.lb_policy_name=grpclb",
        "--grpc_max_threads=1",
        "--enable_serialization_as_tensor_content=true",
        "--enable_model_warmup=false",
    )
    model = export_keras(work / "keras")
    alone = start(work / "keras")
    values = export_echo(work / "echo" / "1")
    install(TF2, install(TF2, work / "tf2", 1), 2)
    labelled = (
        "model_version_policy { all {} } version_labels { key: 'stable' value: 1 }"
    )
    config = config_of(
        tf1=install(TF1, work / "tf1", 123),
        tf2=(work / "tf2", labelled),
        counter=install(COUNTER, work / "counter", 1),
        echo=work / "echo",
    )
    batching = "max_batch_size { value: 128 } batch_timeout_micros { value: 0 }"
    several = start(
        f"--model_config_file={write(work / 'models', config)}",
        "--model_config_file_poll_wait_seconds=1",
        "--enable_batching",
        f"--batching_parameters_file={write(work / 'batching', batching)}",
        "--enable_model_warmup=false",
    )

    with secure:
        check_tls(secure, certificate, key, work / "socket")
    with alone:
        check_keras(alone, model)
    with several:
        client = Client(grpc.insecure_channel(several.grpc))
        assert client.states("tf2") == {1: AVAILABLE, 2: AVAILABLE}
        choices = ("", "version { value: 1 }", "version_label: 'stable'")
        assert [
            client.half_plus_two(f"name: 'tf2' {choice}") for choice in choices
        ] == [2, 1, 1]
        for name, sample in (("tf1", TF1), ("tf2", TF2)):
            check_examples(client, name)
            check_metadata(client, name, sample)
        check_counter(client)
        check_dtypes(client, values)
        check_reloads(client, work, several)
        assert several.stop() == 0
    print("TensorFlow Serving's client got the right answer to every call.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
        main(Path(scratch), started)
