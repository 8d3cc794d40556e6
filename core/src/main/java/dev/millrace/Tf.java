package dev.millrace;

/** Makes tensors. Use it with {@code import static dev.millrace.Tf.*;}. */
public final class Tf extends TfValues {
  private Tf() {}
}
