package dev.millrace.accelerator.lowering;

/** Lays out the structs that kernels take, all of whose fields are made of 32-bit words. */
final class Structs {
  private Structs() {}

  /** Returns the words of these fields, one after another. */
  static int[] of(int[]... fields) {
    int length = 0;
    for (int[] field : fields) {
      length += field.length;
    }
    int[] words = new int[length];
    int at = 0;
    for (int[] field : fields) {
      System.arraycopy(field, 0, words, at, field.length);
      at += field.length;
    }
    return words;
  }
}
