package dev.millrace.model.warmup;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.ExampleInput;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Map;

/**
 * The serialized examples of a request to classify or to regress.
 *
 * @param context features that each example has, unless it has its own of that name
 */
public record ExampleBatch(List<ByteString> examples, ByteString context) {
  /** The input of every signature that classifies or regresses. */
  public static final String INPUT = "inputs";

  public static ExampleBatch of(ExampleInput input) {
    var list = input.hasExampleList() ? input.getExampleList() : input.getExampleListWithContext();
    return new ExampleBatch(list.getExamplesList(), list.getContext());
  }

  /** Returns the length of all the strings in {@link #inputs}, each of which has the context. */
  public long bytes() {
    return examples.stream().mapToLong(example -> (long) context.size() + example.size()).sum();
  }

  /** Returns what the signature is called with. */
  public Map<String, Tensor> inputs() {
    // Joining two serialized messages merges them.
    byte[][] rows =
        examples.stream()
            .map(example -> context.concat(example).toByteArray())
            .toArray(byte[][]::new);
    return Map.of(INPUT, Bridge.tensor(HostTensor.wrap(DType.STRING, Shape.of(rows.length), rows)));
  }
}
