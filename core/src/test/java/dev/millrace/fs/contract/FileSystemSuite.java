package dev.millrace.fs.contract;

import dev.millrace.fs.FileOps;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The tests that every file system passes. Other modules compile this package too. */
public abstract class FileSystemSuite
    implements OpenFilesContract,
        DirectoriesContract,
        TransfersContract,
        PatternsContract,
        NioContract,
        CommitsContract,
        ModelsContract,
        DatasetsContract {
  private Path root;

  /** Returns a directory that exists on the file system. */
  protected abstract Path base() throws Exception;

  @BeforeEach
  final void createRoot() throws Exception {
    root = base().resolve("t" + UUID.randomUUID());
    FileOps.createDirectory(root);
  }

  @AfterEach
  final void deleteRoot() {
    if (root != null) {
      FileOps.deleteTree(root).orThrow();
    }
  }

  @Override
  public final Path root() {
    return root;
  }
}
