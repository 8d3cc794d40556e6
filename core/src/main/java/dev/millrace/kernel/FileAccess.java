package dev.millrace.kernel;

import dev.millrace.types.StatusCode;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Turns the file names that ops are given into paths, and decides which of them are allowed. */
public interface FileAccess {
  /** Returns the path to read or list, or throws PERMISSION_DENIED. */
  Path forReading(String name);

  /** Returns the path to create, change or delete, or throws PERMISSION_DENIED. */
  Path forWriting(String name);

  /** Allows every path of the default file system. */
  FileAccess UNRESTRICTED =
      new FileAccess() {
        @Override
        public Path forReading(String name) {
          try {
            return Path.of(name);
          } catch (InvalidPathException e) {
            throw StatusCode.INVALID_ARGUMENT.error(e, "'%s' is not a valid path.", name);
          }
        }

        @Override
        public Path forWriting(String name) {
          return forReading(name);
        }
      };
}
