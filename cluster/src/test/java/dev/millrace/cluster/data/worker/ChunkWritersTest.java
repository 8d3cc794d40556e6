package dev.millrace.cluster.data.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.format.snapshot.ElementWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.snapshot.Components;
import dev.millrace.types.Compression;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChunkWritersTest {
  @TempDir Path folder;

  private ChunkWriters writers() {
    return new ChunkWriters(
        i -> new ElementWriter(folder.resolve("chunk" + i), Compression.SNAPPY, Components.CODEC),
        3);
  }

  @Test
  void everyElementIsInOneOfAFewChunks() {
    HostTensor[] large = {HostTensor.zeros(DType.FLOAT32, Shape.of(50_000))};
    try (ChunkWriters writers = writers()) {
      for (int i = 0; i < 100; i++) {
        writers.write(large);
      }
      List<Long> counts = writers.finish();
      assertThat(counts).hasSizeBetween(1, 3).allMatch(count -> count > 0);
      assertThat(counts.stream().mapToLong(Long::longValue).sum()).isEqualTo(100);
      assertThat(folder.toFile().list()).hasSameSizeAs(counts);
    }
  }

  @Test
  void anElementThatCannotBeWrittenFailsTheCommitAndLeavesNothing() {
    try (ChunkWriters writers = writers()) {
      writers.write(new HostTensor[] {HostTensor.zeros(DType.RESOURCE, Shape.scalar())});
      assertThatThrownBy(writers::finish).isInstanceOf(MillraceException.class);
    }
    assertThat(folder).isEmptyDirectory();
  }
}
