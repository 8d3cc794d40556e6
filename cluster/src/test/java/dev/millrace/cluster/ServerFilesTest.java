package dev.millrace.cluster;

import static dev.millrace.cluster.LocalService.ANY_PORT;
import static dev.millrace.cluster.Pipelines.below;
import static dev.millrace.cluster.Pipelines.sorted;
import static dev.millrace.cluster.WireClient.assertFails;
import static dev.millrace.types.StatusCode.PERMISSION_DENIED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Tf;
import dev.millrace.cluster.rpc.ConfinedFiles;
import dev.millrace.data.Dataset;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.FileAccess;
import dev.millrace.proto.cluster.RemoteTensorHandle;
import dev.millrace.types.Compression;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Which files a server touches for its clients. */
@Timeout(120)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It checks the POSIX permissions of files.")
class ServerFilesTest {
  private static final String ADVICE = "--allow-path DIR, or in Java with allowPath";

  @TempDir Path folder;
  private Path work;
  private Path secret;

  @BeforeEach
  void createFiles() throws IOException {
    work = Files.createDirectory(folder.resolve("work"));
    secret = Files.writeString(folder.resolve("secret.txt"), "secret");
  }

  private static void assertDenied(Runnable action) {
    assertFails(PERMISSION_DENIED, ADVICE, action);
  }

  @Test
  void aWorkerTouchesNoFileByDefault() {
    try (var server = Server.start("worker", 0, ANY_PORT);
        var client = WireClient.connect(server)) {
      RemoteTensorHandle text = client.send(0, HostTensor.scalar("written"));
      for (String name : List.of(secret.toString(), "file://" + secret, "ram://server-files")) {
        RemoteTensorHandle path = client.send(0, HostTensor.scalar(name));
        assertDenied(() -> client.run(0, "ReadFile", Attributes.NONE, path));
        assertDenied(() -> client.run(0, "MatchingFiles", Attributes.NONE, path));
        assertDenied(() -> client.run(0, "WriteFile", Attributes.NONE, path, text));
      }
      Attributes stream = Attributes.NONE.with("output_stream", "file://" + secret);
      assertDenied(() -> client.run(0, "PrintV2", stream, text));
    }
    assertThat(secret).hasContent("secret");
  }

  @Test
  void aDataServiceTouchesOnlyItsWorkFolderByDefault() throws IOException {
    Files.createSymbolicLink(work.resolve("up"), folder);
    try (var dispatcher = DataDispatcher.start(ANY_PORT, work);
        var _ = DataWorker.start(ANY_PORT, dispatcher.address());
        var client = DataService.connect(dispatcher.address())) {
      assertThat(sorted(client.distribute(Dataset.range(5)))).isEqualTo(below(5));
      Dataset lines = Dataset.textLines(Tf.tensor(secret.toString()), Compression.NONE);
      for (Sharding sharding : Sharding.values()) {
        assertDenied(() -> client.distribute(lines, sharding).iterator().next());
      }
      for (String name : List.of("snap", "work/../snap", "work/up/snap")) {
        assertDenied(() -> client.save(Dataset.range(5), folder.resolve(name)));
      }
      assertDenied(() -> client.save(Dataset.range(5), work.resolve("snap")).await());
    }
    assertThat(folder.resolve("snap")).doesNotExist();
  }

  @Test
  void aSnapshotMayLieInTheWorkFolderButNotAmongTheDispatchersOwnFiles() {
    try (var dispatcher = DataDispatcher.start(ANY_PORT, work);
        var _ = DataWorker.builder().allowPath(work).start(ANY_PORT, dispatcher.address());
        var client = DataService.connect(dispatcher.address())) {
      assertThat(client.save(Dataset.range(5), work.resolve("a")).await().elements()).isEqualTo(5);
      for (String name : List.of("journal/segment_9", "datasets", "tf_data_dispatcher_journal")) {
        assertFails(
            PERMISSION_DENIED,
            "keeps for itself",
            () -> client.save(Dataset.range(5), work.resolve(name)));
      }
    }
  }

  @Test
  void anUnfinishedSnapshotWaitsUntilItsFolderIsAllowed() {
    var allowing = DataDispatcher.builder().allowPath(folder);
    try (var dispatcher = allowing.start(ANY_PORT, work);
        var client = DataService.connect(dispatcher.address())) {
      client.save(Dataset.range(5), folder.resolve("snap"));
    }
    assertDenied(() -> DataDispatcher.start(ANY_PORT, work).close());
    try (var dispatcher = allowing.start(ANY_PORT, work);
        var _ = DataWorker.builder().allowPath(folder).start(ANY_PORT, dispatcher.address())) {
      assertThat(Snapshot.at(folder.resolve("snap")).await().elements()).isEqualTo(5);
    }
  }

  @Test
  void linksBesideAPrefixOrInsideAStoredDatasetMustStayInside() throws IOException {
    FileAccess files = ConfinedFiles.to(List.of(work));
    Files.createSymbolicLink(work.resolve("model.data-00000-of-00001"), secret);
    assertDenied(() -> files.forWriting(work + "/model"));
    for (String name : List.of("snapshot.metadata", "ERROR")) {
      Path stored = Files.createDirectory(work.resolve("with " + name));
      Files.createSymbolicLink(stored.resolve(name), secret);
      assertDenied(() -> files.forReading(stored.toString()));
      assertDenied(() -> files.forWriting(stored.toString()));
    }
    Files.createSymbolicLink(Files.createDirectories(work.resolve("a/run")).resolve("b"), folder);
    assertDenied(() -> files.forWriting(work + "/a"));
    assertThat(files.matching(work + "/a/*")).containsExactly(work + "/a/run");
  }

  @Test
  void theJournalKeepsItsPermissions() throws IOException {
    register("first");
    var mode = PosixFilePermissions.fromString("rw-------");
    Files.setPosixFilePermissions(segment(), mode);
    register("second");
    assertThat(Files.getPosixFilePermissions(segment())).isEqualTo(mode);
  }

  /** The first change after a start begins a new segment. */
  private void register(String id) {
    try (var dispatcher = DataDispatcher.start(ANY_PORT, work);
        var client = DataService.connect(dispatcher.address())) {
      client.register(Dataset.range(5), id);
    }
  }

  private Path segment() throws IOException {
    try (var files = Files.list(work.resolve("journal"))) {
      return files.findAny().orElseThrow();
    }
  }
}
