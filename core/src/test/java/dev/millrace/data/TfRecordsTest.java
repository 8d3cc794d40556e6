package dev.millrace.data;

import static dev.millrace.data.FilePasses.fixture;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.Example;
import dev.millrace.types.Compression;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TfRecordsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void readsTensorFlowsFiles(Compression compression) {
    assertThat(TfRecords.read(fixture(compression + ".tfrecord")))
        .containsExactly(
            "first".getBytes(UTF_8),
            new byte[0],
            new byte[compression == Compression.NONE ? 300 : 300_000]);
  }

  @Test
  void aFileAppearsWhenItsWriterIsClosed() {
    Path file = folder.resolve("new/data");
    assertFails(NOT_FOUND, () -> TfRecords.read(file));
    TfRecordWriter writer = TfRecords.writer(file, Compression.ZLIB);
    writer.write(Example.of("age", 41f));
    assertThat(file).doesNotExist();
    writer.close();
    writer.close();
    assertFails(FAILED_PRECONDITION, () -> writer.write(new byte[1]));
    try (TfRecordWriter second = TfRecords.writer(file)) {
      second.write(new byte[1]);
      second.discard();
    }
    assertThat(TfRecords.read(file).map(Example::parse)).containsExactly(Example.of("age", 41f));
  }

  @Test
  void aFullDiskLeavesNoFile() throws IOException {
    try (FileSystem disk =
        Jimfs.newFileSystem(Configuration.unix().toBuilder().setMaxSize(1 << 16).build())) {
      TfRecordWriter writer = TfRecords.writer(disk.getPath("/data/file"));
      assertFails(RESOURCE_EXHAUSTED, () -> writer.write(new byte[1 << 20]));
      assertFails(RESOURCE_EXHAUSTED, writer::close);
      assertThat(disk.getPath("/data")).isEmptyDirectory();
    }
  }
}
