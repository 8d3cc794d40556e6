package dev.millrace.accelerator.cuda;

import static dev.millrace.accelerator.cuda.CudaLibrary.CUDA;
import static dev.millrace.accelerator.cuda.CudaLibrary.CUDNN;
import static dev.millrace.accelerator.cuda.CudaLibrary.NCCL;
import static dev.millrace.accelerator.cuda.CudaLibrary.TENSORRT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.accelerator.cuda.CudaFinding.Found;
import dev.millrace.accelerator.cuda.CudaFinding.Missing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It sets up the folders of a Linux system.")
class CudaSearchTest {
  @TempDir Path system;
  private final Map<String, String> environment = new HashMap<>();

  private void write(String file, String... definitions) throws IOException {
    Path path = system.resolve(file);
    Files.createDirectories(path.getParent());
    Files.writeString(path, "/* A header */\n#define " + String.join("\n#  define ", definitions));
  }

  private void toolkit(String root, int version) throws IOException {
    write(root + "/include/cuda.h", "CUDA_VERSION " + version);
    write(root + "/lib64/libcudart.so." + version / 1000);
  }

  private CudaFinding find(CudaLibrary library) {
    return new CudaSearch(environment, false, system).find(library);
  }

  private Found found(String version, String headers, String libraries) {
    return new Found(version, system.resolve(headers), system.resolve(libraries));
  }

  @Test
  @DisplayName("DEV-06 the roots are the globs in TF_CUDA_PATHS, and no others")
  void givenRoots() throws IOException {
    toolkit("usr/local/cuda", 11080);
    toolkit("kits/cuda-12", 12030);
    write("dnn/include/cudnn.h", "CUDNN_H_ 1");
    write("dnn/include/cudnn_version.h", "CUDNN_MAJOR 9", "CUDNN_MINOR 1", "CUDNN_PATCHLEVEL 0");
    write("dnn/lib/libcudnn.so.9.1.0");
    environment.put("TF_CUDA_PATHS", "%s/k?ts/cuda-*, %<s/[, %<s/dnn".formatted(system));

    assertThat(find(CUDA)).isEqualTo(found("12.3", "kits/cuda-12/include", "kits/cuda-12/lib64"));
    assertThat(find(CUDNN)).isEqualTo(found("9.1.0", "dnn/include", "dnn/lib"));
  }

  @Test
  @DisplayName("DEV-06 by default they are the usual folders and those in the linker's cache")
  void usualRoots() throws IOException {
    toolkit("usr/local/cuda-12.3", 12030);
    write("usr/include/nccl.h", "NCCL_MAJOR 2", "NCCL_MINOR 19", "NCCL_PATCH 3");
    write("elsewhere/libnccl.so.2");
    write(
        "usr/include/x86_64-linux-gnu/NvInferVersion.h",
        "TRT_MAJOR 10",
        "NV_TENSORRT_MAJOR TRT_MAJOR //!< major",
        "NV_TENSORRT_MINOR 8",
        "NV_TENSORRT_PATCH 1");
    write("usr/lib/x86_64-linux-gnu/libnvinfer.so.10");
    Files.createDirectories(system.resolve("etc"));
    Files.writeString(
        system.resolve("etc/ld.so.cache"), "cache\0\0" + system + "/elsewhere/libnccl.so.2\0");

    assertThat(find(CUDA))
        .isEqualTo(found("12.3", "usr/local/cuda-12.3/include", "usr/local/cuda-12.3/lib64"));
    assertThat(find(NCCL)).isEqualTo(found("2.19.3", "usr/include", "elsewhere"));
    assertThat(find(TENSORRT))
        .isEqualTo(found("10.8.1", "usr/include/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu"));
  }

  @Test
  @DisplayName("DEV-06 on Windows the root is CUDA_PATH")
  void windows() throws IOException {
    write("v12.3/include/cuda.h", "CUDA_VERSION 12030");
    write("v12.3/lib/x64/cudart.lib");
    environment.put("CUDA_PATH", system + "/v12.3");

    assertThat(new CudaSearch(environment, true, system).find(CUDA))
        .isEqualTo(found("12.3", "v12.3/include", "v12.3/lib/x64"));
  }

  @Test
  @DisplayName("DEV-06 cuDNN 9 on Windows has a folder for each version of CUDA")
  void cudnnOnWindows() throws IOException {
    String root = "Program Files/NVIDIA/CUDNN/v9.8/";
    write(
        root + "include/12.8/cudnn_version.h",
        "CUDNN_MAJOR 9",
        "CUDNN_MINOR 8",
        "CUDNN_PATCHLEVEL 0");
    write(root + "lib/12.8/x64/cudnn.lib");

    assertThat(new CudaSearch(environment, true, system).find(CUDNN))
        .isEqualTo(found("9.8.0", root + "include/12.8", root + "lib/12.8/x64"));
  }

  @Test
  @DisplayName("DEV-06 pip's folders count too, and those of the active environment come first")
  void pipFolders() throws IOException {
    String active = "venv/lib/python3.12/site-packages/nvidia/";
    String user = "me/.local/lib/python3.11/site-packages/nvidia/";
    write(active + "cu13/include/cuda.h", "CUDA_VERSION 13000");
    write(active + "cu13/lib/libcudart.so.13");
    write(user + "cudnn/lib/libcudnn.so.9");
    toolkit("usr/local/cuda", 12030);
    environment.put("VIRTUAL_ENV", system + "/venv");
    environment.put("HOME", system + "/me");

    assertThat(find(CUDA)).isEqualTo(found("13.0", active + "cu13/include", active + "cu13/lib"));
    assertThat(new CudaSearch(environment, false, system).libraries("libcudnn.so.9"))
        .containsExactly(system.resolve(user + "cudnn/lib/libcudnn.so.9"));
  }

  @Test
  @DisplayName("DEV-07 only the version that is asked for counts, by whole components")
  void versions() throws IOException {
    toolkit("usr/local/cuda-a", 12010);
    toolkit("usr/local/cuda-b", 12030);
    write("usr/include/cudnn.h", "CUDNN_MAJOR 7", "CUDNN_MINOR 6", "CUDNN_PATCHLEVEL 5");
    write("usr/lib/libcudnn.so.7");

    environment.put("TF_CUDA_VERSION", "12.3");
    assertThat(find(CUDA))
        .isEqualTo(found("12.3", "usr/local/cuda-b/include", "usr/local/cuda-b/lib64"));
    environment.put("TF_CUDA_VERSION", "12");
    assertThat(((Found) find(CUDA)).version()).isEqualTo("12.1");
    environment.put("TF_CUDA_VERSION", "1");
    assertThat(((Missing) find(CUDA)).hint()).contains("12.1", "12.3", "TF_CUDA_VERSION is 1.");
    environment.put("TF_CUDNN_VERSION", "7.6");
    assertThat(find(CUDNN)).isEqualTo(found("7.6.5", "usr/include", "usr/lib"));
    environment.put("TF_CUDNN_VERSION", "8");
    assertThat(find(CUDNN)).isInstanceOf(Missing.class);
  }

  @Test
  @DisplayName("DEV-08 the report says which file was sought, and where")
  void missing() throws IOException {
    environment.put("TF_CUDA_PATHS", system + "/kit*");
    var nothing = (Missing) find(CUDA);
    assertThat(nothing.file()).isEqualTo("cuda.h");
    assertThat(nothing.roots()).containsExactly(system + "/kit*");
    assertThat(nothing.folders()).contains("include");

    write("kit1/include/cuda.h", "CUDA_VERSION 12030");
    write("kit1/lib64/libcudart.so.120");
    var incomplete = (Missing) find(CUDA);
    assertThat(incomplete.file()).isEqualTo("libcudart.so.12");
    assertThat(incomplete.folders()).contains("lib64");
    assertThat(incomplete.hint()).contains(system + "/kit1/include/cuda.h");

    toolkit("kit2", 11080);
    assertThat(find(CUDA)).isEqualTo(found("11.8", "kit2/include", "kit2/lib64"));
  }
}
