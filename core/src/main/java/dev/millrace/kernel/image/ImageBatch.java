package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.Consumer;

/** Images of shape [batch, height, width, channels], as floats. */
final class ImageBatch {
  final int count;
  final int height;
  final int width;
  final int channels;
  final float[] values;

  ImageBatch(HostTensor images) {
    this.count = images.dim(0);
    this.height = images.dim(1);
    this.width = images.dim(2);
    this.channels = images.dim(3);
    this.values = floatsOf(images);
  }

  /** Returns the values, in an array that may be longer: a float32 tensor's is not copied. */
  static float[] floatsOf(HostTensor tensor) {
    return tensor.cast(DType.FLOAT32).floats();
  }

  /** Lets {@code writer} fill a float32 tensor that becomes {@code out}, which has any dtype. */
  static void writeAsFloats(HostTensor out, Consumer<HostTensor> writer) {
    if (out.dtype() == DType.FLOAT32) {
      writer.accept(out);
    } else {
      HostTensor floats = HostTensor.zeros(DType.FLOAT32, out.shape());
      writer.accept(floats);
      out.store(floats.floats());
    }
  }

  /** Returns the shape of an input, which must be a batch of images that have pixels. */
  static Shape shape(ShapeContext shapes, int index) {
    Shape images = shapes.input(index, 4);
    require(
        images.size(1) != 0 && images.size(2) != 0,
        "Images need a positive height and width, but their shape is %s.",
        images);
    return images;
  }

  /** Returns {@code images} with the height and width that input {@code sizeIndex} holds. */
  static Shape resized(ShapeContext shapes, Shape images, int sizeIndex) {
    require(
        shapes.input(sizeIndex).isCompatibleWith(Shape.of(2)),
        "The size must hold a height and a width, but has shape %s.",
        shapes.input(sizeIndex));
    Shape size = shapes.shapeValue(sizeIndex);
    require(size.size(0) != 0 && size.size(1) != 0, "The size must be positive, not %s.", size);
    return images.with(1, size.size(0)).with(2, size.size(1));
  }

  int rowLength() {
    return width * channels;
  }

  int offset(int image, int y, int x) {
    return ((image * height + y) * width + x) * channels;
  }
}
