package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.image.JpegTransform;
import dev.millrace.format.jpeg.JpegEncoder;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.types.Shape;

/** The ops that encode images as PNG or JPEG files. */
final class EncodeKernels {
  private EncodeKernels() {}

  static void register(Kernels kernels) {
    kernels.add(
        "EncodePng",
        shapes -> {
          Shape images = shapes.inputOfRankAtLeast(0, 3);
          shapes.setOutput(0, images.slice(0, images.rank() - 3));
        },
        setup -> {
          var encoder = new PngEncoder(setup.attrs().getInt("compression"));
          return call -> {
            HostTensor files = call.output(0);
            for (int i = 0; i < files.size(); i++) {
              files.strings()[i] = encoder.encode(call.input(0), i);
            }
          };
        });
    kernels.add(
        "EncodeJpeg",
        EncodeKernels::jpegShape,
        setup -> {
          JpegEncoder.Options options = jpegOptions(setup.attrs());
          return call -> encodeJpeg(call, options);
        });
    kernels.addPlain(
        "EncodeJpegVariableQuality",
        EncodeKernels::jpegShape,
        call -> encodeJpeg(call, JpegEncoder.Options.ofQuality(call.input(1).asInt())));
  }

  private static void encodeJpeg(KernelCall call, JpegEncoder.Options options) {
    HostTensor image = call.input(0);
    call.output(0).strings()[0] =
        JpegEncoder.encode(image, options, JpegTransform.forSamples(image.size()), call.workers());
  }

  private static JpegEncoder.Options jpegOptions(Attributes attrs) {
    return new JpegEncoder.Options(
        attrs.getInt("quality"),
        attrs.getBoolean("progressive"),
        attrs.getBoolean("optimize_size"),
        attrs.getBoolean("chroma_downsampling"),
        new JpegEncoder.Density(
            attrs.getString("density_unit").equals("cm"),
            attrs.getInt("x_density"),
            attrs.getInt("y_density")),
        attrs.getString("xmp_metadata"));
  }

  private static void jpegShape(ShapeContext shapes) {
    Shape image = shapes.input(0, 3);
    ShapeRules.scalarsFrom(shapes, 1);
    String format = shapes.attrs().has("format") ? shapes.attrs().getString("format") : "";
    long channels = image.size(2);
    require(
        channels < 0
            || (channels == 1 && !format.equals("rgb"))
            || (channels == 3 && !format.equals("grayscale")),
        "A JPEG has 1 channel (grayscale) or 3 (rgb), but the shape is %s and the format '%s'.",
        image,
        format);
    shapes.setOutput(0, Shape.scalar());
  }
}
