package dev.millrace.fs;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.fs.contract.FileSystemSuite;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

/** Runs the suite on each file system that needs no server. */
class FileSystemsTest {
  @TempDir Path folder;

  @Nested
  class Local extends FileSystemSuite {
    @Override
    protected Path base() {
      return folder;
    }
  }

  @Nested
  class Ram extends FileSystemSuite {
    @Override
    protected Path base() {
      return Schemes.path("ram://");
    }
  }

  @Nested
  class InJimfs extends FileSystemSuite {
    @AutoClose final FileSystem files = Jimfs.newFileSystem(Configuration.unix());

    @Override
    protected Path base() {
      return files.getPath("/");
    }
  }

  @Nested
  class InZip extends FileSystemSuite {
    @AutoClose FileSystem files;

    @Override
    protected Path base() throws IOException {
      files = FileSystems.newFileSystem(folder.resolve("files.zip"), Map.of("create", true));
      return files.getPath("/");
    }

    @Override
    public boolean renamesDirectories() {
      return false;
    }
  }

  abstract static class Basic extends FileSystemSuite {
    @Override
    public boolean offersAppend() {
      return false;
    }

    @Override
    public boolean renamesDirectories() {
      return false;
    }
  }

  @Nested
  @DisplayName("FS-38 all else is derived from the basic operations")
  class BasicOperations extends Basic {
    @Override
    protected Path base() {
      return new BasicDriver(false).root();
    }
  }

  @Nested
  class BasicObjectStore extends Basic {
    @Override
    protected Path base() {
      return new BasicDriver(true).root();
    }
  }
}
