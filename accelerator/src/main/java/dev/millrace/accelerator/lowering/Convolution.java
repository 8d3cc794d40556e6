package dev.millrace.accelerator.lowering;

import dev.millrace.ops.ConvolutionShape;
import dev.millrace.spi.DeviceTensor;

/**
 * A float32 convolution or one of its gradients, none of whose tensors is empty. For a gradient,
 * {@code output} is the output's gradient.
 *
 * @param target the tensor that is computed from the other two
 */
public record Convolution(
    ConvolutionShape shape,
    boolean channelsFirst,
    Target target,
    DeviceTensor image,
    DeviceTensor filter,
    DeviceTensor output) {
  /** One of the three tensors. */
  public enum Target {
    IMAGE,
    FILTER,
    OUTPUT
  }
}
