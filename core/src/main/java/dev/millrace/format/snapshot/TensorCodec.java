package dev.millrace.format.snapshot;

import dev.millrace.format.TensorProtos;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.TensorProto;
import java.util.function.Function;

/** Turns tensors into messages and back. Only a later layer knows how to do so for variants. */
public record TensorCodec(
    Function<HostTensor, TensorProto> encoder, Function<TensorProto, HostTensor> decoder) {
  /** Is enough for numbers and strings. */
  public static final TensorCodec PLAIN =
      new TensorCodec(TensorProtos::encode, TensorProtos::decode);
}
