package dev.millrace.accelerator.cuda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** One of NVIDIA's libraries: what its files are called, and where they state its version. */
public enum CudaLibrary {
  CUDA("CUDA", "cudart", "cuda.h", "CUDA_VERSION"),
  CUDNN("cuDNN", "cudnn", "cudnn_version.h cudnn.h", "CUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL"),
  NCCL("NCCL", "nccl", "nccl.h", "NCCL_MAJOR NCCL_MINOR NCCL_PATCH"),
  TENSORRT(
      "TensorRT",
      "nvinfer",
      "NvInferVersion.h",
      "NV_TENSORRT_MAJOR NV_TENSORRT_MINOR NV_TENSORRT_PATCH");

  private static final Pattern DEFINITION =
      Pattern.compile("(?m)^[ \\t]*#[ \\t]*define[ \\t]+(\\w+)[ \\t]+(\\w+)");

  private final String title;
  private final String stem;
  private final String headers;
  private final String macros;

  CudaLibrary(String title, String stem, String headers, String macros) {
    this.title = title;
    this.stem = stem;
    this.headers = headers;
    this.macros = macros;
  }

  /** Returns the name as NVIDIA writes it. */
  public String title() {
    return title;
  }

  /** Returns the environment variable that asks for one version. */
  String versionVariable() {
    return "TF_" + name() + "_VERSION";
  }

  List<String> headers() {
    return List.of(headers.split(" "));
  }

  /** Returns the name of the library's file. On Linux, more of the version may follow it. */
  String file(String version, boolean windows) {
    return windows ? stem + ".lib" : "lib" + stem + ".so." + version.replaceFirst("\\..*", "");
  }

  /** Returns the version that a header states, if it can be read and states one. */
  Optional<String> versionIn(Path header) {
    Map<String, String> definitions = new HashMap<>();
    try {
      DEFINITION
          .matcher(Files.readString(header, ISO_8859_1))
          .results()
          .forEach(line -> definitions.putIfAbsent(line.group(1), line.group(2)));
    } catch (IOException unreadable) {
      return Optional.empty();
    }
    var version = new StringJoiner(".");
    for (String macro : List.of(macros.split(" "))) {
      String value = definitions.getOrDefault(macro, "");
      // TensorRT 10 defines its version by way of other macros.
      value = definitions.getOrDefault(value, value);
      if (!value.matches("\\d{1,9}")) {
        return Optional.empty();
      }
      int number = Integer.parseInt(value);
      version.add(this == CUDA ? number / 1000 + "." + number % 1000 / 10 : value);
    }
    return Optional.of(version.toString());
  }
}
