package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.threads.Workers;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Base64;
import java.util.function.UnaryOperator;

/** Ops that turn each string into one value. */
public final class ElementwiseStrings {
  private static final int COST_PER_STRING = 40;
  private static final int COST_PER_BYTE = 2;

  private ElementwiseStrings() {}

  static void register(Kernels kernels) {
    ShapeRule same = ShapeRule.UNCHANGED;
    kernels.add("StringLower", same, s -> caseMapping(s, CaseMapping.LOWER));
    kernels.add("StringUpper", same, s -> caseMapping(s, CaseMapping.UPPER));
    kernels.add("StringStrip", same, _ -> mapping(Ascii::strip));
    kernels.add("EncodeBase64", same, ElementwiseStrings::encodeBase64);
    kernels.add("DecodeBase64", same, _ -> mapping(ElementwiseStrings::decodeBase64));
    kernels.add("StringLength", same, ElementwiseStrings::length);
    kernels.addPlain("StringToNumber", same, ElementwiseStrings::toNumber);
  }

  /** Returns the kernel that applies a function to each string of its first input. */
  public static Kernel mapping(UnaryOperator<byte[]> function) {
    return call -> {
      byte[][] input = call.input(0).strings();
      byte[][] output = call.output(0).strings();
      forRanges(
          call,
          (from, to) -> {
            for (int i = from; i < to; i++) {
              output[i] = function.apply(input[i]);
            }
          });
    };
  }

  /**
   * Splits the strings of the first input over the call's threads. The task must be safe to repeat:
   * after a failure it runs again in order, so that the error is about the first bad string.
   */
  public static void forRanges(KernelCall call, Workers.RangeTask task) {
    byte[][] texts = call.input(0).strings();
    int count = call.input(0).size();
    if (count == 0) {
      return;
    }
    long typical = ((long) texts[0].length + texts[count / 2].length + texts[count - 1].length) / 3;
    try {
      call.workers().forRanges(count, COST_PER_STRING + COST_PER_BYTE * typical, task);
    } catch (MillraceException e) {
      if (call.workers().threads() > 1) {
        task.run(0, count);
      }
      throw e;
    }
  }

  private static Kernel caseMapping(KernelSetup setup, CaseMapping cases) {
    String encoding = setup.attrs().getString("encoding");
    if (encoding.isEmpty()) {
      return mapping(cases::ofAscii);
    }
    require(encoding.equals("utf-8"), "The encoding is '%s', but must be '' or 'utf-8'.", encoding);
    return mapping(cases::ofUtf8);
  }

  private static Kernel encodeBase64(KernelSetup setup) {
    Base64.Encoder padded = Base64.getUrlEncoder();
    Base64.Encoder encoder = setup.attrs().getBoolean("pad") ? padded : padded.withoutPadding();
    return mapping(encoder::encode);
  }

  private static byte[] decodeBase64(byte[] text) {
    try {
      return Base64.getUrlDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "The input is not web-safe base64: %s.", e.getMessage());
    }
  }

  private static Kernel length(KernelSetup setup) {
    boolean inBytes = setup.attrs().getString("unit").equals("BYTE");
    return call -> {
      byte[][] input = call.input(0).strings();
      HostTensor output = call.output(0);
      for (int i = 0; i < output.size(); i++) {
        output.ints()[i] = inBytes ? input[i].length : Utf8.length(input[i]);
      }
    };
  }

  private static void toNumber(KernelCall call) {
    byte[][] input = call.input(0).strings();
    HostTensor output = call.output(0);
    forRanges(
        call,
        (from, to) -> {
          for (int i = from; i < to; i++) {
            NumberSyntax.parse(input[i], output, i);
          }
        });
  }
}
