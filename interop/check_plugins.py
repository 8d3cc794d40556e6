"""Checks that the same plugin binaries give the same results in TensorFlow and in Millrace.

It builds the samples in examples/plugins, and a probe that defines ops, so it needs a C compiler.
Run it with an interpreter that has TensorFlow 2.19: python interop/check_plugins.py
Other arguments go to unittest.
"""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from contextlib import AbstractContextManager
from pathlib import Path
from unittest import mock

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("NO_GCE_CHECK", "true")  # Or TensorFlow looks for a cloud metadata server.

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from numpy.testing import assert_array_equal  # noqa: E402
from tensorflow.core.framework import kernel_def_pb2, op_def_pb2  # noqa: E402
from tensorflow.python.framework import load_library  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent
MILLRACE = shlex.split(os.environ.get("MILLRACE_CLI", "")) or [str(ROOT / "millrace")]
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
# Python does not load TensorFlow globally, so a plugin must name its library to find its symbols.
LINK = tf.sysconfig.get_link_flags()
X = np.random.default_rng(1).normal(size=(37, 129)).astype(np.float32)


def build(sample: str, name: str, *options: str, folder: str = "examples/plugins") -> Path:
    library = FOLDER / f"lib{name}.so"
    source = ROOT / folder / f"{sample}.c"
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-shared", "-fPIC", "-O2", "-Wall", "-isystem", tf.sysconfig.get_include()]
    subprocess.run([*compiler, *flags, "-o", library, source, *options, *LINK], check=True)
    return library


def millrace(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*MILLRACE, *map(str, arguments)], capture_output=True, text=True)


DEVICE = build("sample_device", "device")
FILESYSTEM = build("sample_filesystem", "filesystem")
load_library.load_pluggable_device_library(str(DEVICE))
tf.experimental.register_filesystem_plugin(str(FILESYSTEM))


class Model(tf.Module):
    """The sample device can run two of its three ops."""

    @tf.function(input_signature=[tf.TensorSpec([None, 129], name="x")])
    def __call__(self, x: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"y": tf.nn.leaky_relu(-tf.nn.leaky_relu(x, 0.3), 0.7)}


class SamplePlugins(unittest.TestCase):
    def succeed(self, *arguments: object) -> str:
        outcome = millrace("--plugin", DEVICE, "--plugin", FILESYSTEM, *arguments)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        return outcome.stdout

    def test_both_list_the_same_devices(self) -> None:
        theirs = [d.name.split(":", 1)[1] for d in tf.config.list_physical_devices("SAMPLE")]
        report = json.loads(self.succeed("devices", "--json"))
        ours = [d["name"] for d in report["accelerators"] if d["name"].startswith("SAMPLE")]
        self.assertEqual(theirs, ["SAMPLE:0", "SAMPLE:1"])
        self.assertEqual(ours, theirs)
        self.assertEqual([p["schemes"] for p in report["plugins"]], [[], ["sample"]])

    def test_the_kernel_gives_the_same_bits(self) -> None:
        first = tf.nn.leaky_relu(X, 0.3)
        expected = tf.nn.leaky_relu(-first, 0.7)
        self.assertRegex(first.device, "SAMPLE:0$")
        self.assertRegex(expected.device, "SAMPLE:0$")
        model, x, out = FOLDER / "model", FOLDER / "x.npy", FOLDER / "y.npz"
        tf.saved_model.save(Model(), str(model))
        np.save(x, X)

        self.succeed("run", model, "--input", f"x={x}", "--output", out)
        assert_array_equal(np.load(out)["y"], expected.numpy())
        timing = ["--warmup-seconds", 0, "--seconds", 0.1, "--device", "SAMPLE:1"]
        profile = self.succeed("profile", model, "--input", f"x={x}", *timing)
        self.assertRegex(profile, "LeakyRelu.*SAMPLE:1")

    def test_each_reads_what_the_other_wrote(self) -> None:
        store = f"sample://{FOLDER}/store"
        with tf.device("CPU"):
            module = tf.Module()
            module.scale = tf.Variable(X[0])
            spec = tf.TensorSpec([None, 129], name="x")
            scale = tf.function(lambda x: {"y": x * module.scale}, input_signature=[spec])
            tf.saved_model.save(module, str(FOLDER / "plain"), signatures=scale)
        for file in (FOLDER / "plain").rglob("*.*"):
            copy = f"{store}/model/{file.relative_to(FOLDER / 'plain')}"
            tf.io.gfile.makedirs(os.path.dirname(copy))
            tf.io.gfile.copy(str(file), copy)
        with tf.io.gfile.GFile(f"{store}/x.npy", "wb") as target:
            np.save(target, X)
        self.assertNotIn(b"NUMPY", (FOLDER / "store/x.npy").read_bytes())

        self.succeed(
            "run", f"{store}/model", "--input", f"x={store}/x.npy", "--output", f"{store}/y.npz"
        )
        with tf.io.gfile.GFile(f"{store}/y.npz", "rb") as source:
            assert_array_equal(np.load(source)["y"], X * X[0])
        self.assertCountEqual(tf.io.gfile.listdir(store), ["model", "x.npy", "y.npz"])

    def test_faulty_variants_are_refused(self) -> None:
        variants = [
            ("sample_device", '-DSAMPLE_TYPE="lower"', "SP_Platform.type"),
            ("sample_device", "-DSAMPLE_OMIT=struct_size", "SP_StreamExecutor.struct_size"),
            ("sample_device", "-DSAMPLE_OMIT=memcpy_htod", "SP_StreamExecutor.memcpy_htod"),
            ("sample_device", "-DTF_GetStream=TF_GetRiver", "TF_GetRiver"),
            ("sample_filesystem", "-DSAMPLE_ABI=1", "filesystem_ops_abi"),
            ("sample_filesystem", "-DSAMPLE_OMIT=cleanup", "filesystem_ops.cleanup"),
        ]
        for index, (sample, option, named) in enumerate(variants):
            with self.subTest(option):
                outcome = millrace("devices", "--plugin", build(sample, f"faulty{index}", option))
                self.assertEqual(outcome.returncode, 1, outcome.stderr)
                self.assertIn("Cannot load the plugin", outcome.stderr)
                self.assertIn(named, outcome.stderr)

    def test_a_destructor_may_call_the_host_as_the_process_ends(self) -> None:
        source = FOLDER / "late.c"
        source.write_text(
            "void TF_Log(int, const char *, ...);"
            '__attribute__((destructor)) static void late(void) { TF_Log(0, "late"); }'
        )
        late = build("sample_filesystem", "late", str(source))
        outcome = millrace("ops", "--plugin", late)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)


class DefinedOps(unittest.TestCase):
    """The probe defines ops, and writes the lists that its host gives it to files."""

    @classmethod
    def setUpClass(cls) -> None:
        rest_of_api = "-l:libtensorflow_cc.so.2"
        probe = build("probe_ops", "ops", rest_of_api, folder="accelerator/src/test/c")
        with cls.listing_into("tensorflow"):
            load_library.load_pluggable_device_library(str(probe))
        with cls.listing_into("millrace"):
            outcome = millrace("ops", "--plugin", probe)
        assert outcome.returncode == 0, outcome.stderr

    @staticmethod
    def listing_into(host: str) -> AbstractContextManager[object]:
        files = {f"PROBE_{kind}": str(FOLDER / f"{host}.{kind}") for kind in ("OPS", "KERNELS")}
        return mock.patch.dict(os.environ, files)

    def test_both_read_the_declarations_alike(self) -> None:
        def definitions(host: str) -> dict[str, op_def_pb2.OpDef]:
            ops = op_def_pb2.OpList.FromString((FOLDER / f"{host}.OPS").read_bytes()).op
            for attr in (attr for op in ops for attr in op.attr):
                attr.allowed_values.list.type.sort()
                if attr.default_value.HasField("tensor"):  # A tensor has several encodings.
                    value = tf.make_ndarray(attr.default_value.tensor)
                    attr.default_value.tensor.CopyFrom(tf.make_tensor_proto(value))
            return {op.name: op for op in ops}

        theirs, ours = definitions("tensorflow"), definitions("millrace")
        probes = [name for name in theirs if "Probe" in name]
        self.assertEqual(len(probes), 5)
        for name in [*probes, "ConcatV2", "Conv2D", "If"]:
            with self.subTest(name):
                self.assertEqual(ours[name], theirs[name])

    def test_both_list_the_same_kernels(self) -> None:
        theirs, ours = (
            kernel_def_pb2.KernelList.FromString((FOLDER / f"{host}.KERNELS").read_bytes()).kernel
            for host in ("tensorflow", "millrace")
        )
        self.assertEqual(len(theirs), 2)
        self.assertCountEqual(ours, theirs)

    def test_tensorflow_infers_the_shapes_that_the_java_tests_expect(self) -> None:
        def shapes(shape: list[int | None] | None) -> list[list[int | None] | None]:
            attrs = {"N": tf.compat.v1.AttrValue(i=3), "T": tf.compat.v1.AttrValue(type=1)}
            with tf.Graph().as_default() as graph:
                x = tf.compat.v1.placeholder(tf.float32, shape)
                outputs = graph.create_op("ProbeShapes", [x] * 3, attrs=attrs).outputs
            return [None if y.shape.rank is None else y.shape.as_list() for y in outputs]

        self.assertEqual(shapes([4, None, 6]), [[None, 6, 4, None, 6], [3, 1], [3], [6], []])
        self.assertEqual(shapes([4, None]), [[4, None, 4, None], [3, 1], [2], None, []])
        self.assertEqual(shapes(None), [None, [3, 1], None, None, []])
        for refused in [], [5], [None] * 4:
            self.assertRaises(ValueError, shapes, refused)


if __name__ == "__main__":
    unittest.main()
