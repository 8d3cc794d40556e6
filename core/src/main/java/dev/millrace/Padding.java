package dev.millrace;

/** How a convolution or a pooling treats the edges of its input. */
public enum Padding {
  /** Every window lies inside the input. */
  VALID,
  /** The input is padded so that, with a stride of 1, the output has its size. */
  SAME
}
