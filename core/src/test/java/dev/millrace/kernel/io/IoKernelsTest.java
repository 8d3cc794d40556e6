package dev.millrace.kernel.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IoKernelsTest {
  @TempDir Path folder;

  private HostTensor path(String name) {
    return HostTensor.scalar(folder + "/" + name);
  }

  private static HostTensor strings(String... texts) {
    byte[][] bytes = Arrays.stream(texts).map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
    return HostTensor.wrap(DType.STRING, Shape.of(texts.length), bytes);
  }

  private void save(String prefix, String name, String slice, HostTensor value) {
    Ops.run("SaveV2", Attributes.NONE, path(prefix), strings(name), strings(slice), value);
  }

  private HostTensor restore(String name, String slice, DType dtype) {
    return Ops.one(
        "RestoreV2",
        Attributes.of("dtypes", List.of(dtype)),
        path("ckpt"),
        strings(name),
        strings(slice));
  }

  private static void assertFails(StatusCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(MillraceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  @Test
  void slicesAreSavedMergedAndRestoredAcrossTheirBorder() {
    save("parts/a", "v", "5 0,2", HostTensor.vector(1f, 2f));
    save("parts/b", "v", "5 2,3", HostTensor.vector(3f, 4f, 5f));
    Ops.run(
        "MergeV2Checkpoints",
        Attributes.NONE,
        strings(folder + "/parts/a", folder + "/parts/b"),
        path("ckpt"));

    assertThat(folder.resolve("parts")).doesNotExist();
    assertThat(restore("v", "", DType.FLOAT32).toFloats()).containsExactly(1, 2, 3, 4, 5);
    assertThat(restore("v", "5 1,2", DType.FLOAT32).toFloats()).containsExactly(2, 3);
  }

  @Test
  void restoringChecksNameDtypeAndSlice() {
    assertFails(StatusCode.NOT_FOUND, () -> restore("v", "", DType.FLOAT32));
    save("ckpt", "v", "5 0,2", HostTensor.vector(1f, 2f));
    assertFails(StatusCode.NOT_FOUND, () -> restore("w", "", DType.FLOAT32));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> restore("v", "5 0,2", DType.INT32));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> restore("v", "6 0,2", DType.FLOAT32));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> restore("v", "", DType.FLOAT32));
    assertFails(
        StatusCode.INVALID_ARGUMENT, () -> save("other", "v", "5 0,3", HostTensor.vector(1f)));
  }

  @Test
  void filesAreWrittenReadAndMatched() {
    for (String name : List.of("b/1.txt", "a/2.txt", "a/x.txt", "a/deep/3.txt")) {
      Ops.run("WriteFile", Attributes.NONE, path(name), HostTensor.scalar(name));
    }
    assertThat(Ops.one("ReadFile", path("a/2.txt")).asString()).isEqualTo("a/2.txt");
    assertThat(
            Ops.one("MatchingFiles", path("*/[^x].t?t"))
                .contentEquals(strings(folder + "/a/2.txt", folder + "/b/1.txt")))
        .isTrue();
    assertThat(Ops.one("MatchingFiles", path("c/*")).size()).isZero();
    assertFails(StatusCode.NOT_FOUND, () -> Ops.one("ReadFile", path("c")));
    assertFails(StatusCode.FAILED_PRECONDITION, () -> Ops.one("ReadFile", path("a")));
  }

  @Test
  void printingToAFileAppends() {
    var attrs = Attributes.of("output_stream", "file://" + folder + "/log").with("end", ";");
    Ops.run("PrintV2", attrs, HostTensor.scalar("one"));
    Ops.run("PrintV2", attrs, HostTensor.scalar("two"));
    assertThat(folder.resolve("log")).hasContent("one;two;");
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        () -> Ops.run("PrintV2", Attributes.of("output_stream", "printer"), HostTensor.scalar("")));
  }

  @Test
  void namesTheFilesOfAllShards() {
    assertThat(
            Ops.one("ShardedFilespec", HostTensor.scalar("ckpt"), HostTensor.scalar(12)).asString())
        .isEqualTo("ckpt-?????-of-00012");
  }
}
