package dev.millrace.cli;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.json.JsonLiteral;
import dev.millrace.format.npy.Npy;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.model.ModelFunction;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The inputs that a command line gives.
 *
 * @param texts the values of {@code --input}, which override arrays of the same name
 */
record Inputs(Map<String, HostTensor> arrays, Map<String, String> texts) {
  List<String> names() {
    Set<String> names = new LinkedHashSet<>(arrays.keySet());
    names.addAll(texts.keySet());
    return List.copyOf(names);
  }

  /** Returns the tensors for a call. Wrong names, dtypes and shapes are left for it to refuse. */
  Map<String, Tensor> tensorsFor(ModelFunction function) {
    Map<String, TensorSpec> specs = new HashMap<>();
    for (TensorSpec spec : function.inputs()) {
      specs.put(spec.name(), spec);
    }
    Map<String, Tensor> tensors = new HashMap<>();
    for (String name : names()) {
      TensorSpec spec = specs.get(name);
      HostTensor value = spec == null ? HostTensor.scalar("") : value(spec);
      tensors.put(name, Bridge.tensor(value));
    }
    return tensors;
  }

  /** Returns the first of a saved function's traces that takes these inputs. */
  ModelFunction choose(List<ModelFunction> traces) {
    var reasons = new StringBuilder();
    for (ModelFunction trace : traces) {
      reasons.append("\n  ").append(trace);
      try {
        if (fit(trace)) {
          return trace;
        }
      } catch (MillraceException e) {
        reasons.append(": ").append(e.getMessage());
      }
    }
    throw invalid("The inputs %s fit none of the function's traces:%s", describe(), reasons);
  }

  private boolean fit(ModelFunction trace) {
    Map<String, Tensor> left = tensorsFor(trace);
    for (TensorSpec spec : trace.inputs()) {
      Tensor value = left.remove(spec.name());
      if (value == null ? !trace.hasDefault(spec.name()) : !spec.accepts(value)) {
        return false;
      }
    }
    return left.isEmpty();
  }

  private List<String> describe() {
    return names().stream()
        .map(name -> {
          HostTensor array = texts.containsKey(name) ? null : arrays.get(name);
          return array == null ? name : name + ": " + array.dtype() + array.shape();
        })
        .toList();
  }

  private HostTensor value(TensorSpec spec) {
    String text = texts.get(spec.name());
    HostTensor value =
        text == null ? Objects.requireNonNull(arrays.get(spec.name())) : parse(text, spec);
    // NumPy has no bfloat16, and holds quantized codes as plain integers.
    DType stored = spec.dtype() == DType.BFLOAT16 ? DType.FLOAT32 : Storage.plain(spec.dtype());
    return value.dtype() == stored ? value.cast(spec.dtype()) : value;
  }

  private static HostTensor parse(String text, TensorSpec spec) {
    Path file = text.isEmpty() || JsonLiteral.looksLikeOne(text) ? null : Schemes.path(text);
    if (file == null || !Files.exists(file)) {
      return JsonLiteral.parse(text, spec);
    }
    if (text.endsWith(".npy")) {
      return Npy.read(file);
    }
    require(
        spec.dtype() == DType.STRING,
        "Input '%s' is %s, so it cannot take the bytes of %s. Give JSON or an .npy file, or an .npz file with --inputs.",
        spec.name(),
        spec.dtype(),
        file);
    long[] ones = new long[Math.max(spec.shape().rank(), 0)];
    Arrays.fill(ones, 1);
    return HostTensor.wrap(
        DType.STRING, Shape.of(ones), new byte[][] {FileErrors.readAllBytes(file)});
  }
}
