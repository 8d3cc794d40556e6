package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.ffi.NativeLibrary;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The libraries that the device needs beside the driver. */
record Toolkit(NativeLibrary nvrtc, NativeLibrary cublas, NativeLibrary cudnn) {
  private static final int OLDEST_CUDA = 12;

  /** Loads the libraries of the newest CUDA that is installed and that the driver can run. */
  static Toolkit load(CudaSearch search, int driverVersion) {
    if (driverVersion < OLDEST_CUDA) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "NVIDIA's driver is for CUDA %d, but %d or later is needed.", driverVersion, OLDEST_CUDA);
    }
    for (int version = driverVersion; version >= OLDEST_CUDA; version--) {
      Optional<NativeLibrary> nvrtc = find(search, "libnvrtc.so." + version);
      if (nvrtc.isPresent()) {
        // NVRTC opens this by its bare name, which in a folder of pip's finds only what is loaded.
        for (Path builtins : search.libraries("libnvrtc-builtins.so." + version + ".*")) {
          var _ = NativeLibrary.load(List.of(builtins.toString()));
        }
        return new Toolkit(
            nvrtc.get(),
            require(search, "libcublas.so." + version),
            require(search, "libcudnn.so.9"));
      }
    }
    throw missing("libnvrtc.so." + driverVersion);
  }

  private static NativeLibrary require(CudaSearch search, String file) {
    return find(search, file).orElseThrow(() -> missing(file));
  }

  private static Optional<NativeLibrary> find(CudaSearch search, String file) {
    List<String> names = new ArrayList<>();
    search.libraries(file).forEach(path -> names.add(path.toString()));
    names.add(file);
    return NativeLibrary.load(names);
  }

  private static RuntimeException missing(String file) {
    return StatusCode.NOT_FOUND.error(
        "There is a GPU, but %s was not found. Install NVRTC, cuBLAS and cuDNN 9, from NVIDIA's"
            + " toolkit or its Python packages, or add their folders to TF_CUDA_PATHS.",
        file);
  }
}
