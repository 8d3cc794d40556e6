package dev.millrace.nn;

import dev.millrace.Padding;
import dev.millrace.Tensor;
import dev.millrace.Tf;

/** Slides square filters over images. */
final class Convolution extends LazyLayer {
  private final int filters;
  private final int size;
  private final int stride;
  private final Padding padding;
  private final KernelSetup setup;

  Convolution(int filters, int size, int stride, Padding padding, KernelSetup setup) {
    super("conv2d", 4);
    this.filters = filters;
    this.size = size;
    this.stride = stride;
    this.padding = padding;
    this.setup = setup;
  }

  @Override
  void create(long width) {
    setup.addTo(this, size, size, width, filters);
  }

  @Override
  Tensor compute(Tensor input, boolean training) {
    return setup.addBias(this, Tf.conv2d(input, weight("kernel"), stride, padding));
  }
}
