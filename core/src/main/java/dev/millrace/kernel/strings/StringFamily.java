package dev.millrace.kernel.strings;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class StringFamily {
  private StringFamily() {}

  public static void register(Kernels kernels) {
    AsString.register(kernels);
    ElementwiseStrings.register(kernels);
    HashBuckets.register(kernels);
    RegexKernels.register(kernels);
    StringFormat.register(kernels);
    StringJoins.register(kernels);
    StringNGrams.register(kernels);
    StringSplits.register(kernels);
    Substr.register(kernels);
    UnicodeKernels.register(kernels);
  }
}
