package dev.millrace.kernel.strings;

import dev.millrace.graph.ShapeContext;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.ShapeRules;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/** Matching and replacing, with the pattern as an attribute or as an input. */
final class RegexKernels {
  private RegexKernels() {}

  static void register(Kernels kernels) {
    kernels.add("RegexFullMatch", RegexKernels::shape, RegexKernels::fullMatch);
    kernels.add("StaticRegexFullMatch", RegexKernels::shape, RegexKernels::fullMatch);
    kernels.add("RegexReplace", RegexKernels::shape, RegexKernels::replace);
    kernels.add("StaticRegexReplace", RegexKernels::shape, RegexKernels::replace);
  }

  private static void shape(ShapeContext shapes) {
    ShapeRules.scalarsFrom(shapes, 1);
    shapes.setOutput(0, shapes.input(0));
  }

  /**
   * Returns what gives a call its pattern. That of an input is compiled again only if it changes.
   */
  private static Function<KernelCall, Regex> patterns(KernelSetup setup) {
    if (setup.inputCount() == 1) {
      var fixed = new Regex(setup.attrs().getBytes("pattern"));
      return _ -> fixed;
    }
    var latest = new AtomicReference<Regex>();
    return call -> {
      byte[] source = call.input(1).strings()[0];
      Regex regex = latest.get();
      if (regex == null || !regex.hasSource(source)) {
        regex = new Regex(source);
        latest.set(regex);
      }
      return regex;
    };
  }

  private static Kernel fullMatch(KernelSetup setup) {
    Function<KernelCall, Regex> patterns = patterns(setup);
    return call -> {
      Regex regex = patterns.apply(call);
      byte[][] texts = call.input(0).strings();
      boolean[] out = call.output(0).booleans();
      ElementwiseStrings.forRanges(call, (from, to) -> regex.matchAll(texts, from, to, out));
    };
  }

  private static Kernel replace(KernelSetup setup) {
    Function<KernelCall, Regex> patterns = patterns(setup);
    boolean all = setup.attrs().getBoolean("replace_global");
    byte[] fixed = setup.inputCount() == 1 ? setup.attrs().getBytes("rewrite") : null;
    return call -> {
      Regex regex = patterns.apply(call);
      var rewrite = new Rewrite(fixed != null ? fixed : call.input(2).strings()[0]);
      byte[][] texts = call.input(0).strings();
      byte[][] out = call.output(0).strings();
      ElementwiseStrings.forRanges(
          call, (from, to) -> regex.replaceAll(texts, from, to, rewrite, all, out));
    };
  }
}
