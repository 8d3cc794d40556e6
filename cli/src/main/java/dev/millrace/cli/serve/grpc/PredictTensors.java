package dev.millrace.cli.serve.grpc;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.format.ShapeProtos;
import dev.millrace.format.TensorProtos;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.DataType;
import dev.millrace.proto.TensorProto;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.UnknownFieldSet;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.function.IntConsumer;

/** The inputs and outputs of Predict, as messages. */
final class PredictTensors {
  private static final int STRING_BYTES = 24;

  private PredictTensors() {}

  /** Decodes an input, once the lease has the room that its shape claims. */
  static Tensor decode(String name, TensorProto proto, Lease lease) {
    require(
        proto.getDtype() != DataType.DT_RESOURCE && proto.getDtype() != DataType.DT_VARIANT,
        "tensor parsing error: %s. A request cannot hold a %s.",
        name,
        proto.getDtype());
    long bytes = TensorProtos.decodedBytes(proto);
    lease.take(bytes);
    if (proto.getDtype() == DataType.DT_STRING) {
      lease.take(stringBytes(proto));
    }
    try {
      return Bridge.tensor(TensorProtos.decode(proto));
    } catch (MillraceException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "tensor parsing error: %s. %s", name, e.getMessage());
    }
  }

  /** The last string fills the rest of the shape, and a model may copy each of its repeats. */
  private static long stringBytes(TensorProto proto) {
    double count = 1;
    for (var dim : proto.getTensorShape().getDimList()) {
      count *= Math.max(0, dim.getSize());
    }
    double bytes = count * STRING_BYTES + proto.getTensorContent().size();
    int last = 0;
    for (ByteString value : proto.getStringValList()) {
      last = value.size();
      bytes += last;
    }
    return (long) (bytes + Math.max(0, count - proto.getStringValCount()) * last);
  }

  /** Encodes an output to be sent in the list that its dtype has, such as {@code float_val}. */
  static TensorProto listed(HostTensor t) {
    var p = TensorProto.newBuilder();
    switch (t.dtype()) {
      case FLOAT32 -> p.setUnknownFields(packed(TensorProto.FLOAT_VAL_FIELD_NUMBER, t));
      case FLOAT64 -> p.setUnknownFields(packed(TensorProto.DOUBLE_VAL_FIELD_NUMBER, t));
      case FLOAT16, BFLOAT16 -> each(t, i -> p.addHalfVal(t.shorts()[i] & 0xffff));
      case INT8, QINT8, INT4 -> each(t, i -> p.addIntVal(t.bytes()[i]));
      case UINT8, QUINT8, UINT4 -> each(t, i -> p.addIntVal(t.bytes()[i] & 0xff));
      case INT16, QINT16 -> each(t, i -> p.addIntVal(t.shorts()[i]));
      case UINT16, QUINT16 -> each(t, i -> p.addIntVal(t.shorts()[i] & 0xffff));
      case INT32, QINT32 -> each(t, i -> p.addIntVal(t.ints()[i]));
      case UINT32 -> each(t, i -> p.addUint32Val(t.ints()[i]));
      case INT64 -> each(t, i -> p.addInt64Val(t.longs()[i]));
      case UINT64 -> each(t, i -> p.addUint64Val(t.longs()[i]));
      case BOOL -> each(t, i -> p.addBoolVal(t.booleans()[i]));
      case COMPLEX64 -> p.setUnknownFields(packed(TensorProto.SCOMPLEX_VAL_FIELD_NUMBER, t));
      case COMPLEX128 -> p.setUnknownFields(packed(TensorProto.DCOMPLEX_VAL_FIELD_NUMBER, t));
      case FLOAT8_E5M2, FLOAT8_E4M3FN, FLOAT8_E4M3FNUZ, FLOAT8_E4M3B11FNUZ, FLOAT8_E5M2FNUZ ->
          p.setFloat8Val(ByteString.copyFrom(t.bytes(), 0, t.size()));
      case STRING -> p.mergeFrom(TensorProtos.encode(t));
      case RESOURCE, VARIANT ->
          throw StatusCode.UNIMPLEMENTED.error("An output of type %s cannot be sent.", t.dtype());
    }
    return p.setDtypeValue(t.dtype().number())
        .setTensorShape(ShapeProtos.encode(t.shape()))
        .build();
  }

  /** On the wire a list of floats is its raw bytes, so it need not be built number by number. */
  private static UnknownFieldSet packed(int field, HostTensor tensor) {
    ByteString values = TensorProtos.encode(tensor).getTensorContent();
    return UnknownFieldSet.newBuilder()
        .addField(field, UnknownFieldSet.Field.newBuilder().addLengthDelimited(values).build())
        .build();
  }

  private static void each(HostTensor tensor, IntConsumer addOne) {
    for (int i = 0, size = tensor.size(); i < size; i++) {
      addOne.accept(i);
    }
  }
}
