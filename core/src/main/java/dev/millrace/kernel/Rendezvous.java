package dev.millrace.kernel;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Cancellation;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Where the two ends of an edge between devices meet. Values under one key keep their order. */
public interface Rendezvous {
  /**
   * Names one edge in one loop iteration.
   *
   * @param incarnation that of the sending device
   * @param iteration as {@link KernelCall#iteration} gives it
   */
  record Key(String from, long incarnation, String to, String name, String iteration) {
    /** Returns the key of a send or receive op with these attributes. */
    public static Key of(Attributes attrs, String iteration) {
      return new Key(
          attrs.getString("send_device"),
          attrs.getLong("send_device_incarnation"),
          attrs.getString("recv_device"),
          attrs.getString("tensor_name"),
          iteration);
    }

    /** Reads what {@link #toString} writes. */
    public static Key parse(String text) {
      String[] parts = text.split(";", -1);
      require(
          parts.length == 5
              && parts[1].length() <= 16
              && parts[1].chars().allMatch(HexFormat::isHexDigit),
          "'%s' is not a rendezvous key, which is 'from;incarnation;to;name;frame:iteration'.",
          text);
      return new Key(
          parts[0], HexFormat.fromHexDigitsToLong(parts[1]), parts[2], parts[3], parts[4]);
    }

    /** Returns the key as TensorFlow writes it. */
    @Override
    public String toString() {
      return String.join(";", from, HexFormat.of().toHexDigits(incarnation), to, name, iteration);
    }
  }

  /** Leaves a value that never changes, or null for a dead one, and does not wait. */
  void send(Key key, @Nullable HostTensor value);

  /** Waits for a value, and returns null if it is dead. */
  @Nullable HostTensor receive(Key key, Cancellation cancellation);
}
