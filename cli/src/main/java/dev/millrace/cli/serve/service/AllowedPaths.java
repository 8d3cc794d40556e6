package dev.millrace.cli.serve.service;

import dev.millrace.cluster.rpc.ConfinedFiles;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The base paths that a client may ask the server to load from.
 *
 * @param folders those that the operator has allowed, with all below them
 * @param own the base paths of the operator's own configuration, with all below them
 */
record AllowedPaths(List<Path> folders, List<Path> own) {
  /** Returns the folder that a client names, with links resolved, or throws PERMISSION_DENIED. */
  Path resolve(String name) {
    for (Path base : own) {
      if (Schemes.isOn(name, base) && Schemes.path(name).equals(base)) {
        return base;
      }
    }
    var files =
        ConfinedFiles.to(
            Stream.concat(folders.stream(), own.stream())
                .filter(root -> FileOps.isObjectStore(root) || Files.isDirectory(root))
                .toList());
    try {
      Path base = files.forReading(name);
      if (!FileOps.isObjectStore(base) && Files.isDirectory(base)) {
        checkVersions(base, files);
      }
      return base;
    } catch (MillraceException e) {
      if (e.code() != StatusCode.PERMISSION_DENIED) {
        throw e;
      }
      // The cause lists the allowed folders, which a client need not learn.
      throw StatusCode.PERMISSION_DENIED.error(
          "This server may not load from '%s'. To allow a folder, start it with --allow-path DIR.",
          name);
    }
  }

  /** A version's folder may be a link too. */
  private static void checkVersions(Path base, ConfinedFiles files) {
    try (DirectoryStream<Path> links = Files.newDirectoryStream(base, Files::isSymbolicLink)) {
      links.forEach(link -> files.forReading(Schemes.name(link)));
    } catch (IOException e) {
      throw FileErrors.reading(base, e);
    }
  }
}
