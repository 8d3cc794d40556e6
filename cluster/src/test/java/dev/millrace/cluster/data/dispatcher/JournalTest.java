package dev.millrace.cluster.data.dispatcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.data.SharedFiles;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.proto.service.Change;
import dev.millrace.proto.service.JournalEntry;
import dev.millrace.proto.service.SaveRecord;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
  @TempDir Path folder;

  private static void add(Path journal, String... paths) {
    try (var ledger = new Ledger(journal)) {
      for (String path : paths) {
        ledger.record(Change.newBuilder().setSave(SaveRecord.newBuilder().setPath(path)));
      }
    }
  }

  private static List<String> read(Path journal) {
    try (var ledger = new Ledger(journal)) {
      return List.copyOf(ledger.saves.keySet());
    }
  }

  private void assertRefused(StatusCode code, String part) {
    assertThatThrownBy(() -> read(folder))
        .isInstanceOfSatisfying(MillraceException.class, e -> assertThat(e.code()).isEqualTo(code))
        .hasMessageContaining(part);
  }

  @Test
  void aTailThatIsTornAnywhereCostsOnlyTheLastEntry() throws IOException {
    Path segment = folder.resolve("segment_0");
    int intact;
    try (var ledger = new Ledger(folder)) {
      ledger.record(Change.newBuilder().setSave(SaveRecord.newBuilder().setPath("a")));
      intact = (int) Files.size(segment);
      ledger.record(Change.newBuilder().setSave(SaveRecord.newBuilder().setPath("b")));
    }
    byte[] whole = Files.readAllBytes(segment);
    for (int length = intact; length < whole.length; length++) {
      byte[] cut = Arrays.copyOf(whole, length);
      Files.write(segment, cut);
      assertThat(read(folder)).containsExactly("a");
      Files.write(segment, Arrays.copyOf(cut, length + 100)); // A crash may leave zeros.
      assertThat(read(folder)).startsWith("a");
    }
    Files.write(segment, Arrays.copyOf(whole, intact + 5));
    add(folder, "c");
    assertThat(read(folder)).containsExactly("a", "c");
  }

  @Test
  void damageBeforeTheLastEntryIsAnError() throws IOException {
    add(folder, "a", "b", "c");
    Path segment = folder.resolve("segment_0");
    byte[] whole = Files.readAllBytes(segment);
    for (int at = 0; at < whole.length / 2; at++) {
      byte[] damaged = whole.clone();
      damaged[at] ^= 1;
      Files.write(segment, damaged);
      assertRefused(StatusCode.DATA_LOSS, "segment_0 is damaged at offset");
    }
  }

  @Test
  void aLaterVersionIsRefused() {
    SharedFiles.writeRecords(
        folder.resolve("segment_0"),
        List.of(JournalEntry.newBuilder().setVersion(2).build().toByteArray()));
    assertRefused(StatusCode.FAILED_PRECONDITION, "version 2");
  }

  @Test
  void itStaysSmallWhereFilesCannotBeAppendedTo() {
    Path journal = Schemes.path("ram://" + UUID.randomUUID());
    String[] paths = new String[2100];
    Arrays.setAll(paths, i -> "path " + i % 7);
    add(journal, paths);
    assertThat(FileOps.list(journal)).hasSizeLessThan(200);
    assertThat(read(journal)).containsExactly(Arrays.copyOf(paths, 7));

    FileOps.deleteFile(journal.resolve(FileOps.list(journal).get(50)));
    assertThatThrownBy(() -> read(journal)).hasMessageContaining("is missing");
    FileOps.deleteTree(journal).orThrow();
  }
}
