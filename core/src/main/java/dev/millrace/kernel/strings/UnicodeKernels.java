package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.RowSplits;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;
import java.nio.charset.Charset;
import java.util.Arrays;

/** Ops between encoded text and code points. */
final class UnicodeKernels {
  private static final int REPLACEMENT_CHARACTER = 0xfffd;

  private UnicodeKernels() {}

  static void register(Kernels kernels) {
    kernels.add("UnicodeDecode", UnicodeKernels::decodeShape, UnicodeKernels::decode);
    kernels.add("UnicodeDecodeWithOffsets", UnicodeKernels::decodeShape, UnicodeKernels::decode);
    kernels.add("UnicodeEncode", UnicodeKernels::encodeShape, UnicodeKernels::encode);
    kernels.add("UnicodeTranscode", ShapeRule.UNCHANGED, UnicodeKernels::transcode);
    kernels.add("UnicodeScript", ShapeRule.UNCHANGED, _ -> new UnicodeScripts());
  }

  private static void decodeShape(ShapeContext shapes) {
    shapes.setOutput(0, Shape.of(Dimensions.add(shapes.input(0).elementCount(), 1)));
    for (int i = 1; i < shapes.outputCount(); i++) {
      shapes.setOutput(i, Shape.ofRank(1));
    }
  }

  private static Kernel decode(KernelSetup setup) {
    var decoder = new TextDecoder(setup.attrs());

    return call -> {
      HostTensor input = call.input(0);
      var found = new CodePoints(call.outputCount() == 3);
      long[] splits = new long[input.size() + 1];
      for (int i = 0; i < input.size(); i++) {
        decoder.decode(input.strings()[i], found);
        splits[i + 1] = found.count;
      }
      RowSplits.emit(splits, call, 0);
      Shape shape = Shape.of(found.count);
      System.arraycopy(found.codes, 0, call.output(1, shape).ints(), 0, found.count);
      if (call.outputCount() == 3) {
        long[] offsets = call.output(2, shape).longs();
        for (int i = 0; i < found.count; i++) {
          offsets[i] = found.offsets[i];
        }
      }
    };
  }

  /** Gathers code points, and their offsets if those are wanted. */
  private static final class CodePoints implements TextDecoder.Sink {
    private final boolean keepsOffsets;
    private int[] codes = new int[0];
    private int[] offsets = codes;
    private int count;

    CodePoints(boolean keepsOffsets) {
      this.keepsOffsets = keepsOffsets;
    }

    @Override
    public void accept(int code, int offset) {
      if (count == codes.length) {
        int capacity =
            Storage.sizeOf(
                Shape.of(Math.max(count + 1L, Math.min(2L * count + 64, Storage.MAX_ELEMENTS))));
        codes = Arrays.copyOf(codes, capacity);
        offsets = keepsOffsets ? Arrays.copyOf(offsets, capacity) : offsets;
      }
      if (keepsOffsets) {
        offsets[count] = offset;
      }
      codes[count++] = code;
    }
  }

  private static void encodeShape(ShapeContext shapes) {
    shapes.input(0, 1);
    long splits = shapes.input(1, 1).size(0);
    require(splits != 0, "Row splits must not be empty.");
    shapes.setOutput(0, Shape.of(Math.max(splits - 1, Shape.UNKNOWN)));
  }

  private static Kernel encode(KernelSetup setup) {
    Charset charset = TextDecoder.charset(setup.attrs().getString("output_encoding"));
    String errors = setup.attrs().getString("errors");
    int replacement = TextDecoder.replacement(setup.attrs());
    return call -> {
      int[] codes = call.input(0).ints();
      long[] splits = call.input(1).toLongs();
      RowSplits.check(splits, call.input(0).size());
      byte[][] output = call.output(0).strings();
      for (int row = 0; row < splits.length - 1; row++) {
        var text = new StringBuilder();
        for (int i = (int) splits[row]; i < splits[row + 1]; i++) {
          boolean valid = isCharacter(codes[i]);
          if (!valid && errors.equals("strict")) {
            throw invalid("%d is not a Unicode character.", codes[i]);
          }
          append(text, valid || errors.equals("ignore") ? codes[i] : replacement);
        }
        output[row] = text.toString().getBytes(charset);
      }
    };
  }

  private static Kernel transcode(KernelSetup setup) {
    var decoder = new TextDecoder(setup.attrs());
    Charset charset = TextDecoder.charset(setup.attrs().getString("output_encoding"));
    return ElementwiseStrings.mapping(encoded -> {
      var text = new StringBuilder();
      decoder.decode(encoded, (code, _) -> append(text, code));
      return text.toString().getBytes(charset);
    });
  }

  private static void append(StringBuilder text, int code) {
    if (Character.isValidCodePoint(code)) {
      text.appendCodePoint(isSurrogate(code) ? REPLACEMENT_CHARACTER : code);
    }
  }

  private static boolean isSurrogate(int code) {
    return code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE;
  }

  private static boolean isCharacter(int code) {
    boolean noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return Character.isValidCodePoint(code) && !isSurrogate(code) && !noncharacter;
  }
}
