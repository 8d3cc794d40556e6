package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;

/** String tensors for tests. */
public final class Strings {
  private Strings() {}

  /** Returns a vector of UTF-8 strings. */
  public static HostTensor vector(String... texts) {
    return vector(Arrays.stream(texts).map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new));
  }

  public static HostTensor vector(byte[]... elements) {
    return HostTensor.wrap(DType.STRING, Shape.of(elements.length), elements);
  }

  /** Returns the elements, decoded as UTF-8. */
  public static List<String> texts(HostTensor tensor) {
    return Arrays.stream(tensor.strings(), 0, tensor.size())
        .map(bytes -> new String(bytes, UTF_8))
        .toList();
  }
}
