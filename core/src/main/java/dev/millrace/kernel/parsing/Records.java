package dev.millrace.kernel.parsing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import org.jspecify.annotations.Nullable;

/** A batch of serialized examples, or a single one, whose shape is then that of a scalar. */
record Records(HostTensor serialized, @Nullable HostTensor names) {
  int count() {
    return serialized.size();
  }

  byte[] get(int record) {
    return serialized.strings()[record];
  }

  Shape shape() {
    return serialized.shape();
  }

  /** Returns an estimate, for splitting the batch among threads, of the work for one record. */
  long cost() {
    return count() == 0 ? 0 : 100 + 2L * get(0).length;
  }

  /** Names a record for an error message. */
  String describe(int record) {
    return names != null && record < names.size()
        ? "Example '" + new String(names.strings()[record], UTF_8) + "'"
        : "Example " + record;
  }

  String describe(int record, byte[] key) {
    return describe(record) + ", feature '" + new String(key, UTF_8) + "'";
  }
}
