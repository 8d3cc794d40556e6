package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.types.StatusCode;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Locale;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageTypeSpecifier;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.metadata.IIOMetadata;
import javax.imageio.metadata.IIOMetadataNode;
import javax.imageio.plugins.jpeg.JPEGImageWriteParam;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** Writes JPEG through the JDK, with the settings of the EncodeJpeg op. */
record JpegEncoder(
    int quality,
    boolean progressive,
    boolean optimize,
    boolean downsampleChroma,
    Density density,
    String xmp) {
  private static final String METADATA_FORMAT = "javax_imageio_jpeg_image_1.0";
  private static final String XMP_MARKER = "225";
  private static final String XMP_PREFIX = "http://ns.adobe.com/xap/1.0/\0";
  private static final int MAX_SIDE = 65500;

  record Density(boolean metric, int x, int y) {}

  JpegEncoder {
    require(quality >= 0 && quality <= 100, "quality must be from 0 to 100, not %d.", quality);
  }

  static JpegEncoder of(Attributes attrs) {
    return new JpegEncoder(
        attrs.getInt("quality"),
        attrs.getBoolean("progressive"),
        attrs.getBoolean("optimize_size"),
        attrs.getBoolean("chroma_downsampling"),
        new Density(
            attrs.getString("density_unit").equals("cm"),
            attrs.getInt("x_density"),
            attrs.getInt("y_density")),
        attrs.getString("xmp_metadata"));
  }

  static JpegEncoder ofQuality(int quality) {
    return new JpegEncoder(quality, false, false, true, new Density(false, 300, 300), "");
  }

  byte[] encode(HostTensor pixels) {
    require(
        pixels.size() > 0 && Math.max(pixels.dim(0), pixels.dim(1)) <= MAX_SIDE,
        "A JPEG's sides must be from 1 to 65500, but the shape is %s.",
        pixels.shape());
    int type = pixels.dim(2) == 1 ? BufferedImage.TYPE_BYTE_GRAY : BufferedImage.TYPE_3BYTE_BGR;
    var image = new BufferedImage(pixels.dim(1), pixels.dim(0), type);
    image.getRaster().setDataElements(0, 0, image.getWidth(), image.getHeight(), pixels.bytes());
    ImageWriter writer = ImageIO.getImageWritersByFormatName("jpeg").next();
    var file = new ByteArrayOutputStream();
    try (var stream = new MemoryCacheImageOutputStream(file)) {
      ImageWriteParam settings = settings();
      IIOMetadata metadata =
          writer.getDefaultImageMetadata(new ImageTypeSpecifier(image), settings);
      metadata.setFromTree(METADATA_FORMAT, describe(metadata));
      writer.setOutput(stream);
      writer.write(null, new IIOImage(image, null, metadata), settings);
    } catch (IOException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "Cannot encode the JPEG: %s.", e.getMessage());
    } finally {
      writer.dispose();
    }
    return file.toByteArray();
  }

  private ImageWriteParam settings() {
    var settings = new JPEGImageWriteParam(Locale.ROOT);
    settings.setCompressionMode(ImageWriteParam.MODE_EXPLICIT);
    settings.setCompressionQuality(Math.max(quality, 1) / 100f);
    settings.setProgressiveMode(
        progressive ? ImageWriteParam.MODE_DEFAULT : ImageWriteParam.MODE_DISABLED);
    settings.setOptimizeHuffmanTables(optimize);
    return settings;
  }

  private IIOMetadataNode describe(IIOMetadata defaults) {
    var tree = (IIOMetadataNode) defaults.getAsTree(METADATA_FORMAT);
    IIOMetadataNode jfif = first(tree, "app0JFIF");
    jfif.setAttribute("resUnits", density.metric() ? "2" : "1");
    jfif.setAttribute("Xdensity", Integer.toString(density.x()));
    jfif.setAttribute("Ydensity", Integer.toString(density.y()));
    if (!downsampleChroma) {
      IIOMetadataNode luma = first(tree, "componentSpec");
      luma.setAttribute("HsamplingFactor", "1");
      luma.setAttribute("VsamplingFactor", "1");
    }
    if (!xmp.isEmpty()) {
      var segment = new IIOMetadataNode("unknown");
      segment.setAttribute("MarkerTag", XMP_MARKER);
      segment.setUserObject((XMP_PREFIX + xmp).getBytes(UTF_8));
      first(tree, "markerSequence").appendChild(segment);
    }
    return tree;
  }

  private static IIOMetadataNode first(IIOMetadataNode tree, String name) {
    return (IIOMetadataNode) tree.getElementsByTagName(name).item(0);
  }
}
