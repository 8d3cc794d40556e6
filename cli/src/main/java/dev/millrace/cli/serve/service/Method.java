package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.model.warmup.ExampleBatch;
import dev.millrace.proto.SignatureDef;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The ways to call a signature, and what each demands of it. */
public enum Method {
  PREDICT("predict", "prediction"),
  CLASSIFY("classify", "classification"),
  REGRESS("regress", "regression");

  private final String storedName;
  private final String noun;

  Method(String verb, String noun) {
    this.storedName = "tensorflow/serving/" + verb;
    this.noun = noun;
  }

  /** Returns the method name that a signature or a task has for this. */
  public String storedName() {
    return storedName;
  }

  MillraceException noSignature(String name, List<String> known) {
    return this == PREDICT
        ? StatusCode.FAILED_PRECONDITION.error(
            "Serving signature key \"%s\" not found. The model has %s.", name, known)
        : invalid("No signature was found with the name: %s. The model has %s.", name, known);
  }

  /** Any of the three kinds of signature can predict. */
  void checkName(SignatureDef signature) {
    String found = signature.getMethodName();
    if (this != PREDICT) {
      require(
          found.equals(storedName),
          "Expected %s signature method_name to be %s. Was: %s",
          noun,
          storedName,
          found);
    } else if (Arrays.stream(values()).noneMatch(method -> method.storedName.equals(found))) {
      throw StatusCode.INTERNAL.error(
          "Expected %s signature method_name to be one of {%s, %s, %s}. Was: %s",
          noun, storedName, CLASSIFY.storedName, REGRESS.storedName, found);
    }
  }

  void checkTensors(String name, SignatureDef signature) {
    if (this == PREDICT) {
      return;
    }
    Set<String> inputs = signature.getInputsMap().keySet();
    Set<String> outputs = signature.getOutputsMap().keySet();
    String problem;
    if (inputs.size() != 1) {
      problem = "Expected one input Tensor";
    } else if (outputs.isEmpty() || outputs.size() > (this == CLASSIFY ? 2 : 1)) {
      problem = "Expected one " + (this == CLASSIFY ? "or two output Tensors" : "output Tensor");
    } else if (!inputs.contains(ExampleBatch.INPUT)) {
      problem = "No " + noun + " inputs found in SignatureDef";
    } else if (this == REGRESS && !outputs.contains(ExampleResults.VALUES)) {
      problem = "No regression outputs found in SignatureDef";
    } else if (this == CLASSIFY
        && !outputs.contains(ExampleResults.CLASSES)
        && !outputs.contains(ExampleResults.SCORES)) {
      problem =
          "Expected classification signature outputs to contain at least one of \"classes\" or \"scores\"";
    } else {
      return;
    }
    throw invalid(
        "%s. Signature '%s' maps %s to %s, so call it with predict.",
        problem, name, new TreeSet<>(inputs), new TreeSet<>(outputs));
  }
}
