package dev.millrace.cli;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.UINT8;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.bridge.Bridge;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Folders, patterns and columns of files, the images among them, and the names of classes. */
class FileScoringTest extends ScoringFixture {
  private Path photos;

  @BeforeEach
  void makeFolder() throws IOException {
    photos = Files.createDirectory(folder.resolve("photos"));
  }

  private Path put(String name, byte[] content) throws IOException {
    Files.createDirectories(photos.resolve(name).getParent());
    return Files.write(photos.resolve(name), content);
  }

  private static Tensor image(int height, int width, int channels, int... values) {
    return Tf.tensor(values).cast(UINT8).reshape(height, width, channels);
  }

  private static byte[] png(Tensor image) {
    return Bridge.host(Raw.encodePng(image)).strings()[0];
  }

  /** Returns the values that an input of this shape gets for each file, as CSV. */
  private Outcome pixels(DType dtype, Shape shape, Object... options) {
    Path echo = folder.resolve("echo" + dtype + shape.rank() + shape.hashCode());
    if (!Files.exists(echo)) {
      SavedModel.save(
          echo,
          Tf.function((Tensor x) -> Map.of("y", Raw.identity(x)))
              .trace(new TensorSpec("x", dtype, Shape.ofRank(1).concat(shape))));
    }
    return Outcome.of(
        Stream.concat(Stream.of("run", echo, "--inputs", photos), Stream.of(options)).toArray());
  }

  private static List<String> values(Outcome outcome) {
    assertThat(outcome.code()).as(outcome.err()).isZero();
    return outcome.out().lines().skip(1).map(line -> line.split(",", 2)[1]).toList();
  }

  @Test
  void aFolderIsReadInOrderWithoutItsLitter() throws IOException {
    for (String name :
        List.of(
            "b.txt",
            "a/2.txt",
            "a/1.txt",
            ".DS_Store",
            "Thumbs.db",
            "a/._1.txt",
            "__MACOSX/x.txt",
            ".git/y.txt")) {
      var _ = put(name, name.getBytes(UTF_8));
    }
    Files.createSymbolicLink(photos.resolve("a/loop"), photos);
    assertThat(scores("text", photos).replace(photos + "/", ""))
        .isEqualTo("file,echo\na/1.txt,a/1.txt\na/2.txt,a/2.txt\nb.txt,b.txt\n");
    assertThat(
            scores("text", photos.resolve("*/*.txt"), "--keep=name=file").replace(photos + "/", ""))
        .isEqualTo("name,echo\na/1.txt,a/1.txt\na/2.txt,a/2.txt\n");
    assertThat(refusal("text", photos.resolve("*.png"))).contains("no files");
    assertThat(refusal("text", photos.resolve("**/*.txt"))).contains("'**'");
    Path inside = put("scores.csv", new byte[1]);
    assertThat(run("text", photos, "--output", inside).err()).contains("would replace");
  }

  @Test
  void aFolderOfTablesIsScoredFileByFileOnlyOnRequest() throws IOException {
    var _ = put("part-0.csv", "text".getBytes(UTF_8));
    assertThat(refusal("text", photos)).contains("holds tables", "--input-format files");
    assertThat(scores("text", photos, "--input-format=files")).endsWith("part-0.csv,text\n");

    var _ = put("story.txt", "once".getBytes(UTF_8));
    assertThat(scores("text", photos)).hasLineCount(3);
  }

  @Test
  void aFolderMayBeOnAnyFileSystem() throws IOException {
    Path remote = Schemes.path("ram://scored");
    Files.createDirectories(remote.resolve("in"));
    Files.writeString(remote.resolve("in/a.txt"), "one");
    try {
      for (String name : List.of("in", "in/*.txt")) {
        assertThat(scores("text", remote.resolve(name), "--rejects", remote.resolve("bad.csv")))
            .isEqualTo("file,echo\nram://scored/in/a.txt,one\n");
      }
    } finally {
      FileOps.deleteTree(remote).orThrow();
    }
  }

  @Test
  void aColumnMayNameTheFiles() throws IOException {
    Path listed = put("a.csv", "one".getBytes(UTF_8));
    Path rows = file("rows.csv", "id,path\n1,a.csv\n2,absent\n3,\n4,a.csv\n");
    assertThat(refusal("text", rows, "--files=path"))
        .contains("row 2, column 'path'", "--files-in");
    Path bad = folder.resolve("bad.csv");
    assertThat(
            scores(
                "text", rows, "--files=path", "--files-in", photos, "--keep=id", "--rejects", bad))
        .isEqualTo("id,path,echo\n1,a.csv,one\n4,a.csv,one\n");
    assertThat(Files.readString(bad)).contains("does not exist", "is missing");
    assertThat(run("text", rows, "--files=path", "--files-in", photos, "--output", listed).err())
        .contains("would replace");
  }

  @Test
  void aPathThatLeadsNowhereIsNamedWithTheCause() throws IOException {
    Path rows = file("rows.csv", "path\ncaf\u00e9.jpg\n".getBytes(ISO_8859_1));
    assertThat(refusal("text", rows, "--files=path")).contains("row 2", "--encoding");
    assertThat(run("text", rows, "--files=path", "--files-in", folder.resolve("absent")).err())
        .contains("absent is not a folder");
    assertThat(refusal("text", folder.resolve("*.csv"))).contains("is a pattern");
  }

  @Test
  void theRangeOfPixelsIsNeverGuessed() throws IOException {
    var _ = put("a.png", png(image(1, 2, 3, 0, 255, 0, 0, 255, 255)));
    Shape shape = Shape.of(1, 1, 3);
    assertThat(pixels(FLOAT32, shape).err()).contains("--pixels 0..255, 0..1, -1..1");
    assertThat(values(pixels(FLOAT32, shape, "--pixels", "0..255")))
        .containsExactly("0.0,255.0,127.5");
    assertThat(values(pixels(FLOAT32, shape, "--pixels", "0..1"))).containsExactly("0.0,1.0,0.5");
    assertThat(values(pixels(FLOAT32, shape, "--pixels", "-1..1"))).containsExactly("-1.0,1.0,0.0");
    assertThat(pixels(UINT8, shape).err()).contains("RGB pixels as 0..255, stretched to 1x1");
    assertThat(values(pixels(UINT8, shape))).containsExactly("0,255,128");
    assertThat(values(pixels(UINT8, Shape.of(3, 1, 2)))).containsExactly("0,0,255,255,0,255");
    assertThat(values(pixels(UINT8, Shape.of(3), "--image-size=1x1"))).containsExactly("0,255,128");
    assertThat(pixels(UINT8, Shape.of(3)).err()).contains("--image-size");
    // The signature is [?, ?, 3]: one image, not a batch of grey ones that are 3 wide.
    assertThat(values(pixels(UINT8, Shape.of(-1, 3)))).containsExactly("0,255,0,0,255,255");
  }

  @Test
  void greyAndAlphaFitAnyInputWhateverTheExtension() throws IOException {
    var _ = put("1.jpg", png(image(1, 1, 1, 9)));
    var _ = put("2.jpg", png(image(1, 1, 2, 9, 50)));
    var _ = put("3", png(image(1, 1, 4, 9, 9, 9, 50)));
    assertThat(values(pixels(UINT8, Shape.of(1, 1)))).containsExactly("9", "9", "9");
    assertThat(values(pixels(UINT8, Shape.of(1, 1, 3)))).containsOnly("9,9,9");
    assertThat(values(pixels(UINT8, Shape.of(1, 1, 4))))
        .containsExactly("9,9,9,255", "9,9,9,50", "9,9,9,50");
  }

  @Test
  void aPhotoIsTurnedAsItsExifSays() throws IOException {
    // Six flat blocks, which JPEG keeps exactly: 10 20 30 above 40 50 60.
    int[] blocks =
        IntStream.range(0, 16 * 24).map(i -> 10 * (1 + i / 192 * 3 + i % 24 / 8)).toArray();
    byte[] jpeg =
        Bridge.host(Raw.encodeJpeg(image(16, 24, 1, blocks), o -> o.quality(100))).strings()[0];
    for (int code = 1; code <= 8; code++) {
      ByteBuffer file = ByteBuffer.allocate(jpeg.length + 36).put(jpeg, 0, 2).putInt(0xffe10022);
      file.put(("Exif\0\0" + (code % 2 == 0 ? "II" : "MM")).getBytes(ISO_8859_1));
      file.order(code % 2 == 0 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
      file.putChar('*')
          .putInt(8)
          .putChar((char) 1)
          .putChar((char) 0x112)
          .putChar((char) 3)
          .putInt(1);
      file.putChar((char) code).put(new byte[6]).put(jpeg, 2, jpeg.length - 2);
      var _ = put(code + ".jpg", file.array());
    }
    assertThat(values(pixels(UINT8, Shape.of(2, 2))))
        .containsExactly(
            "10,30,40,60",
            "30,10,60,40",
            "60,40,30,10",
            "40,60,10,30",
            "10,40,30,60",
            "40,10,60,30",
            "60,30,40,10",
            "30,60,10,40");
  }

  @Test
  void aFileThatIsNoImageIsNamedWithTheCause() throws IOException {
    byte[] good = png(image(1, 1, 1, 9));
    var _ = put("1.jpg", "RIFF0000WEBPVP8 ".getBytes(UTF_8));
    var _ = put("2.jpg", new byte[0]);
    var _ = put("3.png", Arrays.copyOf(good, 40));
    var _ = put("4.png", good);
    assertThat(pixels(UINT8, Shape.of(1, 1)).err())
        .contains("1.jpg: The file is a WebP", "--rejects");
    Path bad = folder.resolve("bad.csv");
    assertThat(values(pixels(UINT8, Shape.of(1, 1), "--rejects", bad))).containsExactly("9");
    assertThat(Files.readString(bad)).containsSubsequence("WebP", "is empty", "3.png", "PNG");
  }

  @Test
  void labelsNameTheBestClasses() throws IOException {
    Path labels = file("labels.txt", "\uFEFFcat\r\n=dog\r\nsea lion\r\n\r\n");
    Path rows = file("rows.csv", "a,b,c\n1,3,2\n5,5,6\n");
    assertThat(scores("vector", rows, "--labels", labels))
        .isEqualTo("top_label,top_score\n'=dog,6.0\nsea lion,12.0\n");
    assertThat(scores("vector", rows, "--labels=y=" + labels, "--top=2", "--output-format=jsonl"))
        .endsWith("{\"top_label\":[\"sea lion\",\"cat\"],\"top_score\":[12.0,10.0]}\n");
    assertThat(refusal("vector", rows, "--labels", labels, "--top=4")).contains("3 labels");
    assertThat(refusal("vector", rows, "--labels", file("two.txt", "a\nb")))
        .contains("has 2 labels", "has 3 values");
    assertThat(refusal("vector", rows, "--labels", file("four.txt", "background\na\nb\nc")))
        .contains("remove the first line");
    assertThat(refusal("open", file("a.jsonl", "[1,2]"), "--labels", labels))
        .contains("has 2 values");
    assertThat(refusal("vector", file("a.jsonl", "[1,NaN,2]"), "--labels", labels)).contains("NaN");
    String many = IntStream.range(0, 21).mapToObj(i -> "c" + i).collect(Collectors.joining("\n"));
    assertThat(scores("lookup", file("a.csv", "index\n1\n"), "--labels", file("many.txt", many)))
        .isEqualTo("top_label,y\nc20,20\n");
  }
}
