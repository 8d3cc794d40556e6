package dev.millrace.format;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.format.bundle.BundleWriter;
import dev.millrace.format.bundle.CheckpointFolder;
import dev.millrace.format.npy.Npz;
import dev.millrace.format.record.RecordFile;
import dev.millrace.fs.atomic.AtomicFile;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Compression;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file that is replaced stays as open as it was, and its draft is no more open than that. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It checks the POSIX permissions of files.")
class ReplacedFilesTest {
  private static final String PRIVATE = "rw-------";

  @TempDir Path folder;

  private Path file(String name, String mode) throws IOException {
    return setMode(Files.writeString(folder.resolve(name), "old"), mode);
  }

  private static Path setMode(Path file, String mode) throws IOException {
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
  }

  private static String mode(Path file) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(file -> Files.isRegularFile(file, NOFOLLOW_LINKS)).toList();
    }
  }

  private void assertAllPrivate(int count) throws IOException {
    List<String> modes = new ArrayList<>();
    for (Path file : files()) {
      modes.add(mode(file));
    }
    assertThat(modes).hasSize(count).containsOnly(PRIVATE);
  }

  private void makeAllPrivate() throws IOException {
    for (Path file : files()) {
      setMode(file, PRIVATE);
    }
  }

  private static void save(Path prefix, String name) {
    try (var writer = new BundleWriter(prefix)) {
      writer.add(name, HostTensor.scalar("secret"));
      writer.finish();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {PRIVATE, "rw-r-----", "rw-rw-rw-", "r--------", "rwxr-x---"})
  void theModeIsKept(String mode) throws IOException {
    Path file = file("scores.npz", mode);
    Npz.write(file, Map.of());
    assertThat(Npz.read(file)).isEmpty();
    assertThat(mode(file)).isEqualTo(mode);
  }

  @Test
  void aNewFileGetsTheUsualMode() throws IOException {
    AtomicFile.write(folder.resolve("new"), _ -> {});
    assertThat(mode(folder.resolve("new"))).isEqualTo(mode(Files.createFile(folder.resolve("a"))));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLinkStaysAndTheDraftIsPrivate(boolean intermittent) throws IOException {
    Path file = file("records", PRIVATE);
    Path link = Files.createSymbolicLink(folder.resolve("link"), file);
    try (var records = new RecordFile(link, Compression.NONE, intermittent)) {
      assertAllPrivate(2);
      records.commit();
    }
    assertThat(link).isSymbolicLink();
    assertThat(file).isEmptyFile();
    assertAllPrivate(1);
  }

  @Test
  void theOwnerAndTheGroupAreKept() throws IOException {
    Path file = file("shared", "rw-r-----");
    try {
      Files.setAttribute(file, "unix:uid", 4321);
      Files.setAttribute(file, "unix:gid", 8765);
    } catch (FileSystemException _) {
      abort("Only root can give a file away.");
    }
    AtomicFile.write(file, out -> out.write('a'));
    assertThat(Files.readAttributes(file, "unix:uid,gid"))
        .isEqualTo(Map.of("uid", 4321, "gid", 8765));
    assertThat(mode(file)).isEqualTo("rw-r-----");
  }

  @Test
  void anAccessControlListIsKept() throws IOException {
    var windows = Configuration.windows().toBuilder().setAttributeViews("basic", "acl").build();
    try (FileSystem disk = Jimfs.newFileSystem(windows)) {
      Path file = Files.createFile(disk.getPath("scores"));
      List<AclEntry> list =
          List.of(
              AclEntry.newBuilder()
                  .setType(AclEntryType.ALLOW)
                  .setPrincipal(Files.getOwner(file))
                  .setPermissions(AclEntryPermission.READ_DATA)
                  .build());
      Files.setAttribute(file, "acl:acl", list);
      AtomicFile.write(file, out -> out.write('a'));
      assertThat(Files.getAttribute(file, "acl:acl")).isEqualTo(list);
    }
  }

  @Test
  void aCheckpointStaysPrivateHoweverItIsSavedAgain() throws IOException {
    Path prefix = folder.resolve("model");
    save(prefix, "a");
    makeAllPrivate();
    save(prefix, "a");
    assertAllPrivate(2);

    List<Path> parts =
        List.of(
            folder.resolve("model_temp/part-00000-of-00002"),
            folder.resolve("model_temp_0af3/part-00001-of-00002"));
    save(parts.get(0), "a");
    save(parts.get(1), "b");
    assertAllPrivate(6);
    BundleWriter.merge(parts, prefix);
    assertAllPrivate(4);

    save(folder.resolve("other"), "a");
    BundleWriter.merge(List.of(folder.resolve("other")), prefix);
    assertAllPrivate(4);
  }

  @Test
  void aNumberedCheckpointFollowsTheOneBeforeIt() throws IOException {
    var checkpoints = new CheckpointFolder(folder);
    checkpoints.save(1, (writer, _) -> writer.add("a", HostTensor.scalar("secret")));
    makeAllPrivate();
    checkpoints.save(1, (writer, _) -> writer.add("a", HostTensor.scalar("secret")));
    assertAllPrivate(3);
  }
}
