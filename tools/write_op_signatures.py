"""Writes the op signature table from TensorFlow's registry: names and types, none of its prose.

Usage: python write_op_signatures.py OP_LIST.pb > core/src/main/resources/dev/millrace/graph/ops.txt

OP_LIST.pb is a serialized OpList, as TF_GetAllOpList returns it. SignatureSyntax.java describes
the lines.
"""

import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import attr_value_pb2, op_def_pb2, tensor_shape_pb2

LIST_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}


def dtype(number: int) -> str:
    return tf.as_dtype(number).name


def shape(proto: tensor_shape_pb2.TensorShapeProto) -> str:
    return "*" if proto.unknown_rank else f"({'x'.join(str(dim.size) for dim in proto.dim)})"


def scalar(kind: str, value: object) -> str:
    match kind:
        case "string":
            return f"'{quote(value, safe='/_-.')}'"
        case "bool":
            return str(value).lower()
        case "float":
            return str(np.float32(value)).replace("inf", "Infinity")
        case "type":
            return dtype(value) if value else "none"
        case "shape":
            return shape(value)
        case "func":
            return f"'{value.name}'"
        case "tensor":
            return value.SerializeToString().hex()
    return str(value)


def items(kind: str, values: attr_value_pb2.AttrValue.ListValue) -> str:
    return ", ".join(scalar(kind, value) for value in getattr(values, LIST_FIELDS.get(kind, kind)))


def attribute(attr: op_def_pb2.OpDef.AttrDef) -> str:
    kind = attr.type.removeprefix("list(").removesuffix(")")
    text = f"{attr.name}: {attr.type}"
    if attr.HasField("allowed_values"):
        text += f" {{{items(kind, attr.allowed_values.list)}}}"
    if attr.has_minimum:
        text += f" >= {attr.minimum}"
    if attr.HasField("default_value") and kind != attr.type:
        text += f" = [{items(kind, attr.default_value.list)}]"
    elif attr.HasField("default_value"):
        text += f" = {scalar(kind, getattr(attr.default_value, LIST_FIELDS.get(kind, kind)))}"
    return text


def argument(arg: op_def_pb2.OpDef.ArgDef) -> str:
    element = arg.type_attr or arg.type_list_attr or dtype(arg.type)
    count = f"{arg.number_attr} * " if arg.number_attr else ""
    return f"{arg.name}: {'ref ' if arg.is_ref else ''}{count}{element}"


def line(op: op_def_pb2.OpDef) -> str:
    parts = [map(argument, op.input_arg), map(argument, op.output_arg), map(attribute, op.attr)]
    flags = ["stateful"] if op.is_stateful else []
    return " | ".join([op.name, *("; ".join(part) for part in parts), *flags]).rstrip()


def main(source: Path) -> None:
    ops = op_def_pb2.OpList.FromString(source.read_bytes()).op
    for op in sorted(ops, key=lambda op: op.name):
        print(line(op))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
