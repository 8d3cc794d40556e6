package dev.millrace.accelerator.cuda;

import java.nio.file.Path;
import java.util.List;

/** What the search for one library came to. */
public sealed interface CudaFinding {
  /** A header and a library of the same major version. */
  record Found(String version, Path headerDirectory, Path libraryDirectory)
      implements CudaFinding {}

  /**
   * No complete installation.
   *
   * @param file the file that was not found
   * @param roots where it was sought
   * @param folders the folders below each root in which it was sought
   * @param hint what was found instead, and what to do
   */
  record Missing(String file, List<String> roots, List<String> folders, String hint)
      implements CudaFinding {}
}
