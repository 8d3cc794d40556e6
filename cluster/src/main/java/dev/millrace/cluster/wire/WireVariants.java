package dev.millrace.cluster.wire;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import dev.millrace.format.ShapeProtos;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Variant;
import dev.millrace.kernel.list.OptionalValue;
import dev.millrace.kernel.list.TensorList;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.TensorShapeProto;
import dev.millrace.proto.VariantTensorDataProto;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tensor lists and optionals in TensorFlow's encoding. Other kinds can only be passed on. */
record WireVariants(WireTensors tensors) {
  private static final String LIST = "tensorflow::TensorList";
  private static final String OPTIONAL = "tensorflow::data::Optional";

  private record ForeignVariant(VariantTensorDataProto proto) implements Variant {}

  VariantTensorDataProto encode(Variant value) {
    return switch (value) {
      case ForeignVariant(VariantTensorDataProto proto) -> proto;
      case TensorList list -> encodeList(list);
      case OptionalValue optional ->
          VariantTensorDataProto.newBuilder()
              .setTypeName(OPTIONAL)
              .setMetadata(ByteString.copyFrom(new byte[] {(byte) (optional.hasValue() ? 1 : 0)}))
              .addAllTensors(optional.components().stream().map(tensors::encode).toList())
              .build();
      default ->
          throw StatusCode.UNIMPLEMENTED.error(
              "A %s cannot be sent to another task.", value.getClass().getSimpleName());
    };
  }

  @Nullable Variant decode(VariantTensorDataProto proto) {
    return switch (proto.getTypeName()) {
      case "" -> null;
      case LIST -> decodeList(proto);
      case OPTIONAL ->
          new OptionalValue(proto.getTensorsList().stream().map(tensors::decode).toList());
      default -> new ForeignVariant(proto);
    };
  }

  /**
   * The metadata is varints (how many elements are unset, which, the dtype, the limit) and a shape.
   */
  private VariantTensorDataProto encodeList(TensorList list) {
    var proto = VariantTensorDataProto.newBuilder().setTypeName(LIST);
    List<Integer> numbers = new ArrayList<>();
    for (int i = 0; i < list.size(); i++) {
      HostTensor element = list.get(i);
      if (element == null) {
        numbers.add(i);
      } else {
        proto.addTensors(tensors.encode(element));
      }
    }
    numbers.addFirst(numbers.size());
    numbers.addAll(List.of(list.dtype().number(), list.limit()));
    var metadata = ByteString.newOutput();
    try {
      var out = CodedOutputStream.newInstance(metadata);
      for (int number : numbers) {
        out.writeInt64NoTag(number);
      }
      ShapeProtos.encode(list.elementShape()).writeTo(out);
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return proto.setMetadata(metadata.toByteString()).build();
  }

  private TensorList decodeList(VariantTensorDataProto proto) {
    try {
      CodedInputStream in = proto.getMetadata().newCodedInput();
      Set<Integer> unset = new HashSet<>();
      for (long left = in.readInt64(); left > 0; left--) {
        unset.add(in.readInt32());
      }
      DType dtype = ShapeProtos.dtype(in.readInt32());
      int limit = in.readInt32();
      TensorList list =
          TensorList.empty(dtype, ShapeProtos.decode(TensorShapeProto.parseFrom(in)), limit)
              .resized(unset.size() + proto.getTensorsCount());
      int index = 0;
      for (TensorProto element : proto.getTensorsList()) {
        while (unset.contains(index)) {
          index++;
        }
        list = list.with(index++, tensors.decode(element));
      }
      return list;
    } catch (IOException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "The metadata of a tensor list is malformed.");
    }
  }
}
