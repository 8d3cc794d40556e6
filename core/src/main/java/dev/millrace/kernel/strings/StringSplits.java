package dev.millrace.kernel.strings;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.RowSplits;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Ops that split each string of a vector into a row of a sparse matrix. */
final class StringSplits {
  private StringSplits() {}

  private interface Splitter {
    void split(byte[] text, byte[] delimiter, List<byte[]> tokens);
  }

  static void register(Kernels kernels) {
    kernels.add("StringSplit", StringSplits::shape, StringSplits::prepare);
    kernels.add("StringSplitV2", StringSplits::shape, StringSplits::prepareV2);
  }

  private static void shape(ShapeContext shapes) {
    shapes.input(0, 1);
    shapes.input(1, 0);
    shapes.setOutput(0, Shape.of(Shape.UNKNOWN, 2));
    shapes.setOutput(1, Shape.ofRank(1));
    shapes.setOutput(2, Shape.of(2));
  }

  private static Kernel prepare(KernelSetup setup) {
    boolean skipEmpty = setup.attrs().getBoolean("skip_empty");
    return kernel((text, delimiters, tokens) -> atAnyByte(text, delimiters, skipEmpty, tokens));
  }

  private static Kernel prepareV2(KernelSetup setup) {
    long given = setup.attrs().getLong("maxsplit");
    long limit = given < 0 ? Long.MAX_VALUE : given;
    return kernel((text, separator, tokens) -> {
      if (limit == 0) {
        tokens.add(text);
      } else if (separator.length == 0) {
        atWhitespace(text, limit, tokens);
      } else {
        atSeparator(text, separator, limit, tokens);
      }
    });
  }

  private static Kernel kernel(Splitter splitter) {
    return call -> {
      HostTensor input = call.input(0);
      byte[] delimiter = call.input(1).strings()[0];
      List<byte[]> tokens = new ArrayList<>();
      long[] splits = new long[input.size() + 1];
      for (int row = 0; row < input.size(); row++) {
        splitter.split(input.strings()[row], delimiter, tokens);
        splits[row + 1] = tokens.size();
      }
      RowSplits.emitSparse(splits, call, 0, 2);
      call.setOutput(
          1, HostTensor.wrap(DType.STRING, Shape.of(tokens.size()), tokens.toArray(byte[][]::new)));
    };
  }

  private static void atAnyByte(
      byte[] text, byte[] delimiters, boolean skipEmpty, List<byte[]> tokens) {
    if (delimiters.length == 0 || text.length == 0) {
      for (byte b : text) {
        tokens.add(new byte[] {b});
      }
      return;
    }
    for (int start = 0, at = 0; at <= text.length; at++) {
      if (at == text.length || contains(delimiters, text[at])) {
        if (at > start || !skipEmpty) {
          tokens.add(Arrays.copyOfRange(text, start, at));
        }
        start = at + 1;
      }
    }
  }

  private static boolean contains(byte[] set, byte wanted) {
    for (byte member : set) {
      if (member == wanted) {
        return true;
      }
    }
    return false;
  }

  private static void atWhitespace(byte[] text, long limit, List<byte[]> tokens) {
    for (int at = 0, made = 0; at < text.length; at++) {
      if (!Ascii.isSpace(text[at])) {
        int start = at;
        while (at < text.length && (made == limit || !Ascii.isSpace(text[at]))) {
          at++;
        }
        tokens.add(Arrays.copyOfRange(text, start, at));
        // Unlike Python, TensorFlow keeps an empty remainder after the last split it may make.
        if (++made == limit && isBlank(text, at)) {
          tokens.add(new byte[0]);
        }
      }
    }
  }

  private static boolean isBlank(byte[] text, int from) {
    return IntStream.range(from, text.length).allMatch(i -> Ascii.isSpace(text[i]));
  }

  private static void atSeparator(byte[] text, byte[] separator, long limit, List<byte[]> tokens) {
    int width = separator.length;
    int start = 0;
    for (int at = 0, made = 0; at <= text.length - width && made < limit; ) {
      if (text[at] == separator[0] && Arrays.equals(text, at, at + width, separator, 0, width)) {
        tokens.add(Arrays.copyOfRange(text, start, at));
        made++;
        at += width;
        start = at;
      } else {
        at++;
      }
    }
    tokens.add(Arrays.copyOfRange(text, start, text.length));
  }
}
