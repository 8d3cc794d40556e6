package dev.millrace.accelerator.lowering;

import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;
import java.util.List;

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

  /** Returns the depth, the height and the width. */
  public List<Window> axes() {
    return List.of(shape.depth(), shape.height(), shape.width());
  }

  /** Returns the image's shape as that of a batch of volumes. */
  public Shape imageShape() {
    Shape volume = Shape.of(shape.depth().input(), shape.height().input(), shape.width().input());
    Shape channels = Shape.of(shape.inChannels());
    return Shape.of(shape.batch())
        .concat(channelsFirst ? channels.concat(volume) : volume.concat(channels));
  }
}
