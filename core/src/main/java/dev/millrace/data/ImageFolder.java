package dev.millrace.data;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.fs.FileOps;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Labelled images: a folder with one sub-folder of JPEG, PNG, GIF or BMP files for each class.
 *
 * {@snippet :
 * ImageFolder.Split photos = ImageFolder.open(Path.of("photos")).split(0.2, 1);
 * Dataset train = photos.train().shuffledImages(224, 224, 1).batch(32).prefetch();
 * Dataset validation = photos.validation().images(224, 224).batch(32);
 * }
 */
public final class ImageFolder {
  private static final Pattern IMAGE = Pattern.compile("(?i)[^.].*\\.(jpe?g|png|gif|bmp)");

  /** Two parts of a folder, which have the same classes and no file in common. */
  public record Split(ImageFolder train, ImageFolder validation) {}

  private final List<String> classes;

  /** The files of each class. */
  private final List<List<Path>> files;

  private ImageFolder(List<String> classes, List<List<Path>> files) {
    this.classes = classes;
    this.files = files;
  }

  /**
   * Lists the images that lie directly in a folder's sub-folders. Hidden files and folders, other
   * kinds of file and sub-folders without an image are passed over.
   *
   * @throws MillraceException with NOT_FOUND if there is no such folder, or INVALID_ARGUMENT if
   *     there is no image
   */
  public static ImageFolder open(Path folder) {
    Map<String, List<Path>> byClass = new TreeMap<>();
    FileOps.requireDirectory(folder);
    for (Path file : FileSources.anyMatching(folder, "*/*")) {
      String name = file.getName(file.getNameCount() - 2).toString();
      if (!name.startsWith(".") && IMAGE.matcher(String.valueOf(file.getFileName())).matches()) {
        byClass.computeIfAbsent(name, _ -> new ArrayList<>()).add(file);
      }
    }
    require(!byClass.isEmpty(), "No sub-folder of %s holds a JPEG, PNG, GIF or BMP file.", folder);
    return new ImageFolder(List.copyOf(byClass.keySet()), List.copyOf(byClass.values()));
  }

  /** Returns the names of the sub-folders, sorted. A label is a position in this list. */
  public List<String> classes() {
    return classes;
  }

  /** Returns the number of images. */
  public int size() {
    return files.stream().mapToInt(List::size).sum();
  }

  /**
   * Sets aside a share of each class for validation. The same files and seed give the same parts.
   * Every class keeps at least one image to train on.
   */
  public Split split(double validationShare, long seed) {
    require(
        validationShare > 0 && validationShare < 1,
        "The share for validation is %s, but must be above 0 and below 1.",
        validationShare);
    var random = new Random(seed);
    List<List<Path>> train = new ArrayList<>();
    List<List<Path>> validation = new ArrayList<>();
    for (List<Path> ofClass : files) {
      List<Path> shuffled = new ArrayList<>(ofClass);
      Collections.shuffle(shuffled, random);
      int size = shuffled.size();
      int aside = Math.clamp(Math.round(size * validationShare), 0, Math.max(0, size - 1));
      validation.add(shuffled.subList(0, aside));
      train.add(shuffled.subList(aside, size));
    }
    return new Split(new ImageFolder(classes, train), new ImageFolder(classes, validation));
  }

  /**
   * Returns the images, class by class. Each element has an int32 {@code label} and an {@code
   * image}: float32 {@code [height, width, 3]}, from 0 to 255, resized bilinearly as in Keras.
   */
  public Dataset images(int height, int width) {
    return decoded(labelledFiles(), height, width);
  }

  /**
   * Like {@link #images}, in a new order for each pass. It shuffles the files' names, so no buffer
   * of images is needed.
   */
  public Dataset shuffledImages(int height, int width, long seed) {
    return decoded(labelledFiles().shuffle(Math.max(1, size()), seed), height, width);
  }

  /** Decodes every file, and returns those that fail, such as a download that was cut short. */
  public List<Path> unreadable() {
    return files.stream().flatMap(List::stream).filter(file -> !isReadable(file)).toList();
  }

  private static boolean isReadable(Path file) {
    try {
      var _ = read(Tf.tensor(FileSources.name(file))).resolve();
      return true;
    } catch (MillraceException e) {
      if (e.code() == StatusCode.CANCELLED) {
        throw e;
      }
      return false;
    }
  }

  /** The decoder does not know the file's name, so the commonest fault is found before it. */
  private static Tensor read(Tensor name) {
    Tensor bytes = Raw.readFile(name);
    Tensor start = Raw.substr(bytes, Tf.tensor(0), Tf.tensor(2));
    Tensor isImage =
        Stream.of("\377\330", "\211P", "GI", "BM")
            .map(magic -> start.equal(Tf.byteString(magic.getBytes(ISO_8859_1))))
            .reduce(Tensor::logicalOr)
            .orElseThrow();
    Tensor checked =
        Tf.cond(
            isImage,
            () -> bytes,
            () -> {
              Raw.assertOp(isImage, List.of(name, Tf.tensor("is no JPEG, PNG, GIF or BMP image.")));
              return bytes;
            });
    return Raw.decodeImage(checked, o -> o.channels(3).expandAnimations(false));
  }

  private Dataset labelledFiles() {
    int[] labels =
        IntStream.range(0, files.size())
            .flatMap(label -> files.get(label).stream().mapToInt(_ -> label))
            .toArray();
    return Dataset.tensorSlices(
        FileSources.names(files.stream().flatMap(List::stream).toList()), Tf.tensor(labels));
  }

  private static Dataset decoded(Dataset files, int height, int width) {
    require(height > 0 && width > 0, "The size is %d by %d, but must be positive.", height, width);
    return files.map(
        file -> {
          Tensor pixels = read(file.get(0));
          Tensor resized =
              Raw.resizeBilinear(
                  pixels.expandDims(0), Tf.tensor(height, width), o -> o.halfPixelCenters(true));
          return Map.of("image", resized.reshape(Shape.of(height, width, 3)), "label", file.get(1));
        },
        Dataset.AUTOTUNE);
  }
}
