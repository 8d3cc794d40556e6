package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.kernel.FarmHash;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A 64-bit hash of each slice along the first axis. */
final class Fingerprint {
  private Fingerprint() {}

  static void register(Kernels kernels) {
    kernels
        .addPlain("Fingerprint", Fingerprint::rule, Fingerprint::run)
        .only("T", dtype -> dtype.byteSize() > 0 || dtype == DType.STRING);
  }

  private static void rule(ShapeContext shapes) {
    shapes.input(1, 0);
    shapes.setOutput(0, Shape.of(shapes.inputOfRankAtLeast(0, 1).size(0), Long.BYTES));
  }

  private static void run(KernelCall call) {
    String method = call.input(1).asString();
    require(
        method.equals("farmhash64"), "The method is '%s', but only 'farmhash64' exists.", method);
    HostTensor data = call.input(0);
    int rows = data.dim(0);
    HostTensor hashes =
        data.dtype() == DType.STRING ? hashStrings(data, rows) : hashRows(data, rows);
    RawBytes.write(hashes, 0, rows, ByteBuffer.wrap(call.output(0).bytes()));
  }

  /** Several strings in a row are hashed one by one, and then their hashes are. */
  private static HostTensor hashStrings(HostTensor data, int rows) {
    long[] hashes = new long[data.size()];
    Arrays.setAll(hashes, i -> FarmHash.fingerprint64(data.strings()[i]));
    return hashes.length == rows
        ? HostTensor.vector(hashes)
        : hashRows(HostTensor.vector(hashes), rows);
  }

  private static HostTensor hashRows(HostTensor data, int rows) {
    byte[] bytes = RawBytes.encode(data);
    int length = bytes.length / Math.max(rows, 1);
    long[] hashes = new long[rows];
    Arrays.setAll(hashes, i -> FarmHash.fingerprint64(bytes, i * length, length));
    return HostTensor.vector(hashes);
  }
}
