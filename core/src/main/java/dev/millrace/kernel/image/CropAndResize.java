package dev.millrace.kernel.image;

import static dev.millrace.cpu.image.Interpolation.between;
import static dev.millrace.cpu.image.Interpolation.betweenRuns;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.image.Interpolation;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Samples boxes, whose corners are fractions of an image, at one size; and the gradients of it. */
record CropAndResize(boolean nearest, float outside) {
  /** The two pixels that a crop's position lies between, along one axis. */
  private record Sample(int lower, int upper, float fraction) {}

  static void register(Kernels kernels) {
    kernels.add("CropAndResize", CropAndResize::shape, s -> of(s.attrs())::crop);
    kernels.add(
        "CropAndResizeGradImage", CropAndResize::imageShape, s -> of(s.attrs())::imageGradient);
    kernels.add(
        "CropAndResizeGradBoxes", CropAndResize::boxesShape, s -> of(s.attrs())::boxGradient);
  }

  private static CropAndResize of(Attributes attrs) {
    return new CropAndResize(
        attrs.getString("method").equals("nearest"),
        attrs.has("extrapolation_value") ? attrs.getFloat("extrapolation_value") : 0);
  }

  private static void shape(ShapeContext shapes) {
    Shape crops = ImageBatch.resized(shapes, ImageBatch.shape(shapes, 0), 3);
    shapes.setOutput(0, crops.with(0, boxCount(shapes, 1)));
  }

  private static void imageShape(ShapeContext shapes) {
    Shape gradients = gradientShape(shapes, 1);
    shapes.input(3, 1);
    Shape images = shapes.shapeValue(3).merge(Shape.of(-1, -1, -1, gradients.size(3)));
    require(images.size(1) != 0 && images.size(2) != 0, "The image size %s is empty.", images);
    shapes.setOutput(0, images);
  }

  private static void boxesShape(ShapeContext shapes) {
    Shape gradients = gradientShape(shapes, 2);
    Dimensions.merge(gradients.size(3), ImageBatch.shape(shapes, 1).size(3), "The channel counts");
    shapes.setOutput(0, Shape.of(gradients.size(0), 4));
  }

  private static Shape gradientShape(ShapeContext shapes, int boxes) {
    return ImageBatch.shape(shapes, 0).merge(Shape.of(boxCount(shapes, boxes), -1, -1, -1));
  }

  private static long boxCount(ShapeContext shapes, int index) {
    if (shapes.input(index).elementCount() == 0 && shapes.input(index + 1).elementCount() == 0) {
      return 0;
    }
    return Dimensions.merge(
        BoxSelector.boxCount(shapes, index),
        shapes.input(index + 1, 1).size(0),
        "The numbers of boxes and of image indices");
  }

  /** The boxes of one run, each with the image that it lies in. */
  private final class Boxes {
    final float[] corners;
    final int[] images;
    final ImageBatch source;
    final ImageBatch crops;

    Boxes(KernelCall call, int index, ImageBatch source, ImageBatch crops) {
      this.corners = call.input(index).floats();
      this.images = call.input(index + 1).ints();
      this.source = source;
      this.crops = crops;
      for (int i = 0; i < 4 * crops.count; i++) {
        if (!Float.isFinite(corners[i])) {
          throw invalid("Box %d has the coordinate %s.", i / 4, corners[i]);
        }
        if (images[i / 4] < 0 || images[i / 4] >= source.count) {
          throw StatusCode.OUT_OF_RANGE.error(
              "Box %d is in image %d, but there are %d.", i / 4, images[i / 4], source.count);
        }
      }
    }

    /** A position outside the image has no sample. */
    private @Nullable Sample[] samples(float start, float end, int size, int count) {
      @Nullable Sample[] samples = new Sample[count];
      float step = count > 1 ? (end - start) * (size - 1) / (count - 1) : 0;
      for (int i = 0; i < count; i++) {
        float at = count > 1 ? start * (size - 1) + i * step : 0.5f * (start + end) * (size - 1);
        if (at >= 0 && at <= size - 1) {
          float read = nearest ? Math.round(at) : at;
          int upper = Math.min((int) Math.ceil(read), size - 1);
          samples[i] = new Sample(Math.min((int) read, upper), upper, read - (int) read);
        }
      }
      return samples;
    }

    /** Visits the pixels of the crops {@code [from, to)} that lie inside their images. */
    void visit(int from, int to, Visitor visitor) {
      for (int box = from, at = 4 * from; box < to; box++, at += 4) {
        @Nullable Sample[] rows =
            samples(corners[at], corners[at + 2], source.height, crops.height);
        @Nullable Sample[] columns =
            samples(corners[at + 1], corners[at + 3], source.width, crops.width);
        for (int y = 0; y < rows.length; y++) {
          Sample row = rows[y];
          for (int x = 0; row != null && x < columns.length; x++) {
            Sample column = columns[x];
            if (column != null) {
              visitor.visit(box, y, x, cell(images[box], row, column));
            }
          }
        }
      }
    }

    private Cell cell(int image, Sample row, Sample column) {
      return new Cell(
          source.offset(image, row.lower(), column.lower()),
          source.offset(image, row.lower(), column.upper()),
          source.offset(image, row.upper(), column.lower()),
          source.offset(image, row.upper(), column.upper()),
          row.fraction(),
          column.fraction());
    }
  }

  /** The offsets of the four pixels around a point, and how far down and across it lies. */
  private record Cell(
      int topLeft, int topRight, int bottomLeft, int bottomRight, float down, float across) {
    float top(float[] image, int c) {
      return between(image[topLeft + c], image[topRight + c], across);
    }

    float bottom(float[] image, int c) {
      return between(image[bottomLeft + c], image[bottomRight + c], across);
    }

    float slopeAcross(float[] image, int c) {
      return between(
          image[topRight + c] - image[topLeft + c],
          image[bottomRight + c] - image[bottomLeft + c],
          down);
    }
  }

  @FunctionalInterface
  private interface Visitor {
    void visit(int box, int y, int x, Cell cell);
  }

  private void crop(KernelCall call) {
    var in = new ImageBatch(call.input(0));
    var out = new ImageBatch(call.output(0));
    var boxes = new Boxes(call, 1, in, out);
    call.workers()
        .forRanges(
            out.count,
            8L * out.height * out.rowLength(),
            (from, to) -> {
              Visitor sampler = sampler(in.values, out);
              for (int box = from; box < to; box++) {
                Arrays.fill(out.values, out.offset(box, 0, 0), out.offset(box + 1, 0, 0), outside);
                boxes.visit(box, box + 1, sampler);
              }
            });
  }

  /** Returns what writes the pixels of crops, for one thread. */
  private Visitor sampler(float[] image, ImageBatch out) {
    int channels = out.channels;
    if (nearest) {
      return (box, y, x, cell) ->
          System.arraycopy(image, cell.topLeft(), out.values, out.offset(box, y, x), channels);
    }
    if (channels < Interpolation.MANY_CHANNELS) {
      return (box, y, x, cell) -> {
        for (int c = 0, at = out.offset(box, y, x); c < channels; c++) {
          out.values[at + c] = between(cell.top(image, c), cell.bottom(image, c), cell.down());
        }
      };
    }
    float[] top = new float[channels];
    float[] bottom = new float[channels];
    return (box, y, x, cell) -> {
      float across = cell.across();
      betweenRuns(image, cell.topLeft(), image, cell.topRight(), across, channels, top, 0);
      betweenRuns(image, cell.bottomLeft(), image, cell.bottomRight(), across, channels, bottom, 0);
      betweenRuns(top, 0, bottom, 0, cell.down(), channels, out.values, out.offset(box, y, x));
    };
  }

  private void imageGradient(KernelCall call) {
    ImageBatch.writeAsFloats(call.zeroedOutput(0), images -> scatter(call, images));
  }

  private void scatter(KernelCall call, HostTensor images) {
    var gradients = new ImageBatch(call.input(0));
    float[] image = images.floats();
    Visitor scatter =
        (box, y, x, cell) -> {
          for (int c = 0, at = gradients.offset(box, y, x); c < gradients.channels; c++) {
            float top = (1 - cell.down()) * gradients.values[at + c];
            float bottom = cell.down() * gradients.values[at + c];
            image[cell.topLeft() + c] += (1 - cell.across()) * top;
            image[cell.topRight() + c] += cell.across() * top;
            image[cell.bottomLeft() + c] += (1 - cell.across()) * bottom;
            image[cell.bottomRight() + c] += cell.across() * bottom;
          }
        };
    new Boxes(call, 1, new ImageBatch(images), gradients).visit(0, gradients.count, scatter);
  }

  private void boxGradient(KernelCall call) {
    var gradients = new ImageBatch(call.input(0));
    var source = new ImageBatch(call.input(1));
    float[] out = call.zeroedOutput(0).floats();
    Visitor differentiate =
        (box, y, x, cell) -> {
          float down = 0;
          float across = 0;
          for (int c = 0, at = gradients.offset(box, y, x); c < gradients.channels; c++) {
            float gradient = gradients.values[at + c];
            down += gradient * (cell.bottom(source.values, c) - cell.top(source.values, c));
            across += gradient * cell.slopeAcross(source.values, c);
          }
          share(down * (source.height - 1), y, gradients.height, out, 4 * box);
          share(across * (source.width - 1), x, gradients.width, out, 4 * box + 1);
        };
    new Boxes(call, 2, source, gradients).visit(0, gradients.count, differentiate);
  }

  /** Splits the gradient of one position between the two edges of its box. */
  private static void share(float gradient, int position, int count, float[] edges, int first) {
    float along = count > 1 ? position / (count - 1f) : 0.5f;
    edges[first] += gradient * (1 - along);
    edges[first + 2] += gradient * along;
  }
}
