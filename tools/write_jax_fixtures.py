#!/usr/bin/env python3
"""Records the modules and results of small JAX functions, for the tests of millrace-xla.

Run it once with each version of JAX that the tests are to cover:

    tools/write_jax_fixtures.py [FOLDER]    writes FOLDER/jax-VERSION.gz
    tools/write_jax_fixtures.py --rows      writes the cases for merging calls, jax-VERSION-rows.gz
    tools/write_jax_fixtures.py --model     writes a jax2tf SavedModel; needs TensorFlow too

A file is a sequence of fields, each with its length in four bytes before it. A case is its name,
calling convention, platforms and module, and then its inputs and its results: their number, and
each one's dtype, shape and bytes.
"""

import gzip
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import export
from jax_functions import arrays, layers, programs, rows
from jax_functions.cases import CASES, Case, f
from jaxlib.mlir.dialects import stablehlo

RESOURCES = Path(__file__).parent.parent / "xla/src/test/resources"


def tensor_fields(tensors: list[Any]) -> list[str | bytes]:
    fields: list[str | bytes] = [str(len(tensors))]
    for tensor in map(np.asarray, tensors):
        fields += [
            tensor.dtype.name,
            " ".join(map(str, tensor.shape)),
            tensor.tobytes(),
        ]
    return fields


def portable(text: str) -> bytes:
    serialize = getattr(stablehlo, "serialize_portable_artifact_str", None)
    return bytes((serialize or stablehlo.serialize_portable_artifact)(text, "1.0.0"))


def case_fields(name: str, case: Case) -> list[str | bytes]:
    function = jax.jit(case.function)
    inputs = list(case.inputs)
    if case.text:
        version, module = 9, portable(case.text)
    else:
        specs = (
            export.symbolic_args_specs(case.inputs, case.shapes)
            if case.shapes
            else inputs
        )
        option = (
            "lowering_platforms" if jax.__version_info__ < (0, 4, 31) else "platforms"
        )
        exported = export.export(function, **{option: case.platforms})(*specs)
        version, module = (
            exported.calling_convention_version,
            exported.mlir_module_serialized,
        )
        inputs = [inputs[index] for index in exported.module_kept_var_idx]
    results = jax.tree.leaves(function(*case.inputs))
    header: list[str | bytes] = [
        name,
        str(version),
        " ".join(case.platforms).upper(),
        module,
    ]
    return header + tensor_fields(inputs) + tensor_fields(results)


def write_functions(
    folder: Path, families: list[Callable[[], None]], suffix: str = ""
) -> None:
    jax.config.update("jax_enable_x64", True)
    for family in families:
        family()
    content = bytearray()
    for name, case in CASES.items():
        for field in case_fields(name, case):
            data = field.encode() if isinstance(field, str) else field
            content += len(data).to_bytes(4, "big") + data
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"jax-{jax.__version__}{suffix}.gz"
    file.write_bytes(gzip.compress(content, mtime=0))


def write_model() -> None:
    """tanh(x @ w) for any batch, with its gradient. The test computes both itself."""
    import tensorflow as tf
    from jax.experimental import jax2tf

    converted = jax2tf.convert(
        lambda w, x: jax.numpy.tanh(x @ w),
        polymorphic_shapes=[None, "b, 4"],
        with_gradient=True,
    )
    model = tf.Module()
    model.w = tf.Variable(f(4, 2) / 4, name="w")
    model.serve = tf.function(
        lambda x: {"y": converted(model.w, x)},
        input_signature=[tf.TensorSpec([None, 4], name="x")],
        autograph=False,
    )
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=True)
    tf.saved_model.save(model, str(RESOURCES / "dense"), model.serve, options)


def main() -> None:
    # The modules then hold no paths of this checkout.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    if sys.argv[1:] == ["--model"]:
        write_model()
    elif sys.argv[1:] == ["--rows"]:
        write_functions(RESOURCES / "functions", [rows.rows], "-rows")
    else:
        write_functions(
            Path(sys.argv[1]) if sys.argv[1:] else RESOURCES / "functions",
            [*arrays.FAMILIES, *layers.FAMILIES, *programs.FAMILIES],
        )


if __name__ == "__main__":
    main()
