package dev.millrace.kernel.strings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.ops.Dimensions;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Ops that concatenate strings. */
public final class StringJoins {
  private static final int COST_PER_PART = 30;

  private StringJoins() {}

  static void register(Kernels kernels) {
    kernels.add("StringJoin", StringJoins::joinShape, StringJoins::joinInputs);
    kernels.add("ReduceJoin", StringJoins::reduceShape, StringJoins::reduce);
    kernels.add("UnsortedSegmentJoin", StringJoins::segmentShape, StringJoins::joinSegments);
    kernels.addPlain("ShardedFilename", ShapeRules.ofRanks(0, 0, 0), StringJoins::shardName);
  }

  /** Returns the strings {@code [from, to)}, with a separator between each two. */
  public static byte[] join(byte[][] parts, int from, int to, byte[] separator) {
    long length = (long) separator.length * Math.max(0, to - from - 1);
    for (int i = from; i < to; i++) {
      length += parts[i].length;
    }
    if (length > Storage.MAX_ELEMENTS) {
      throw StatusCode.RESOURCE_EXHAUSTED.error("A string of %d bytes is too long.", length);
    }
    byte[] joined = new byte[(int) length];
    for (int i = from, at = 0; i < to; i++) {
      if (i > from) {
        System.arraycopy(separator, 0, joined, at, separator.length);
        at += separator.length;
      }
      System.arraycopy(parts[i], 0, joined, at, parts[i].length);
      at += parts[i].length;
    }
    return joined;
  }

  private static void joinShape(ShapeContext shapes) {
    Shape common = Shape.unknown();
    boolean allScalars = true;
    for (int i = 0; i < shapes.inputCount(); i++) {
      Shape input = shapes.input(i);
      allScalars &= input.rank() == 0;
      common = input.rank() > 0 ? common.merge(input) : common;
    }
    shapes.setOutput(0, allScalars ? Shape.scalar() : common);
  }

  private static Kernel joinInputs(KernelSetup setup) {
    byte[] separator = setup.attrs().getBytes("separator");
    return call -> {
      HostTensor output = call.output(0);
      byte[][] joined = output.strings();
      byte[][][] inputs = new byte[call.inputCount()][][];
      int[] steps = new int[inputs.length];
      for (int k = 0; k < inputs.length; k++) {
        inputs[k] = call.input(k).strings();
        steps[k] = call.input(k).rank() == 0 ? 0 : 1;
      }
      Workers.RangeTask task =
          (from, to) -> {
            byte[][] parts = new byte[inputs.length][];
            for (int i = from; i < to; i++) {
              for (int k = 0; k < parts.length; k++) {
                parts[k] = inputs[k][i * steps[k]];
              }
              joined[i] = join(parts, 0, parts.length, separator);
            }
          };
      call.workers().forRanges(output.size(), (long) COST_PER_PART * inputs.length, task);
    };
  }

  private static void reduceShape(ShapeContext shapes) {
    Shape input = shapes.input(0);
    HostTensor axes = shapes.value(1);
    boolean keep = shapes.attrs().getBoolean("keep_dims");
    if (axes == null || !input.hasRank()) {
      shapes.setOutput(0, keep ? Shape.ofRank(input.rank()) : Shape.unknown());
      return;
    }
    shapes.setOutput(0, Axes.reduced(input, Axes.marks(axes, input.rank()), keep));
  }

  private static Kernel reduce(KernelSetup setup) {
    byte[] separator = setup.attrs().getBytes("separator");
    return call -> {
      HostTensor input = call.input(0);
      // The axis that is listed first is joined first, so it becomes the innermost.
      boolean[] reduced = Axes.marks(call.input(1), input.rank());
      long[] listed = call.input(1).toLongs();
      int[] order =
          IntStream.concat(
                  IntStream.range(0, input.rank()).filter(axis -> !reduced[axis]),
                  IntStream.range(0, listed.length)
                      .map(i -> Dimensions.axis(listed[listed.length - 1 - i], input.rank())))
              .toArray();
      Shape moved = Shape.of(Arrays.stream(order).map(input::dim).toArray());
      HostTensor parts = call.scratch(DType.STRING, moved);
      StridedCopy.transpose(input, order, parts, call.workers());
      HostTensor output = call.output(0);
      for (int i = 0; i < output.size(); i++) {
        int count = parts.size() / output.size();
        output.strings()[i] = join(parts.strings(), i * count, (i + 1) * count, separator);
      }
    };
  }

  private static void segmentShape(ShapeContext shapes) {
    Shape segments = Shape.of(Indices.size(shapes, 2, "The number of segments"));
    Shape row = Axes.behind(shapes.input(0), shapes.input(1), "the segment ids");
    shapes.setOutput(0, segments.concat(row));
  }

  private static Kernel joinSegments(KernelSetup setup) {
    byte[] separator = setup.attrs().getBytes("separator");
    return call -> {
      byte[][] input = call.input(0).strings();
      HostTensor output = call.zeroedOutput(0);
      int[] ids = Indices.below(output.dim(0), call.input(1));
      int width = Rows.width(output);
      Map<Integer, ByteArrayOutputStream> joined = new HashMap<>();
      for (int row = 0; row < call.input(1).size(); row++) {
        for (int i = 0; i < width; i++) {
          var text = joined.computeIfAbsent(ids[row] * width + i, _ -> new ByteArrayOutputStream());
          // As in TensorFlow, empty strings at the start get no separator.
          if (text.size() > 0) {
            text.writeBytes(separator);
          }
          text.writeBytes(input[row * width + i]);
        }
      }
      joined.forEach((at, text) -> output.strings()[at] = text.toByteArray());
    };
  }

  private static void shardName(KernelCall call) {
    var format = new Printf('0', 5, -1);
    String shard = format.signed(call.input(1).asLong());
    String suffix = shard + "-of-" + format.signed(call.input(2).asLong());
    byte[][] parts = {call.input(0).strings()[0], suffix.getBytes(UTF_8)};
    call.output(0).strings()[0] = join(parts, 0, 2, new byte[] {'-'});
  }
}
