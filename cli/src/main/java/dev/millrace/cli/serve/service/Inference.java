package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.host.Waiting;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.warmup.ExampleBatch;
import dev.millrace.proto.ExampleInput;
import dev.millrace.proto.ModelSpec;
import dev.millrace.proto.MultiInferenceRequest;
import dev.millrace.proto.SignatureDef;
import dev.millrace.proto.serve.ClassificationResponse;
import dev.millrace.proto.serve.MultiInferenceResponse;
import dev.millrace.proto.serve.RegressionResponse;
import dev.millrace.serving.ServedModel;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs models for requests. A transport first asks for the {@link #target}, then decodes the
 * inputs, and then starts the call. What is wrong with a request is thrown at once; cancelling a
 * returned future stops the work.
 */
public final class Inference {
  private static final String DEFAULT_SIGNATURE = "serving_default";

  /** What an example costs in the heap besides its bytes, with its row of the answer. */
  private static final int EXAMPLE_BYTES = 96;

  private final Catalog catalog;
  private final RequestLimits limits;
  private final boolean checksMethodNames;

  public Inference(Catalog catalog, RequestLimits limits, boolean checksMethodNames) {
    this.catalog = catalog;
    this.limits = limits;
    this.checksMethodNames = checksMethodNames;
  }

  /**
   * Finds the signature that a request names, and checks that it suits the method and has room for
   * another call.
   */
  public Target target(ModelSpec spec, Method method, @Nullable Duration timeout) {
    return target(catalog.find(spec), spec, method, timeout);
  }

  private Target target(
      ServedModel version, ModelSpec spec, Method method, @Nullable Duration timeout) {
    String name = spec.getSignatureName().isEmpty() ? DEFAULT_SIGNATURE : spec.getSignatureName();
    SignatureDef signature = Catalog.signatures(version).get(name);
    if (signature == null) {
      throw method.noSignature(name, version.savedModel().signatureNames());
    }
    if (checksMethodNames) {
      method.checkName(signature);
    }
    method.checkTensors(name, signature);
    ServedModel model = version.withSignature(name);
    model.checkCapacity();
    return new Target(
        timeout == null ? model : model.withTimeout(timeout),
        Catalog.specOf(version).setSignatureName(name).build(),
        signature);
  }

  /**
   * Computes outputs of a signature.
   *
   * @param filter their names, or none for all
   */
  public CompletableFuture<Map<String, Tensor>> predict(
      Target target, Map<String, Tensor> inputs, List<String> filter) {
    checkInputNames(target, inputs.keySet());
    for (Tensor input : inputs.values()) {
      limits.checkRows(input.shape().rank() == 0 ? 1 : input.shape().dim(0));
    }
    if (filter.isEmpty()) {
      return target.call(inputs);
    }
    checkFilter(target, filter);
    return Waiting.map(
        target.call(inputs),
        outputs -> {
          Map<String, Tensor> chosen = new LinkedHashMap<>(outputs);
          chosen.keySet().retainAll(filter);
          return chosen;
        });
  }

  private static void checkInputNames(Target target, Set<String> given) {
    if (given.equals(target.signature().getInputsMap().keySet())) {
      return;
    }
    ModelFunction function = target.model().function();
    Set<String> known = names(function.inputs());
    Set<String> extra = new TreeSet<>(given);
    extra.removeAll(known);
    Set<String> missing = new TreeSet<>(known);
    missing.removeIf(name -> given.contains(name) || function.hasDefault(name));
    if (extra.isEmpty() && missing.isEmpty()) {
      return;
    } else if (given.size() == known.size()) {
      throw invalid(
          "input tensor alias not found in signature: %s. Inputs expected to be in the set {%s}.",
          extra.iterator().next(), String.join(",", known));
    }
    throw invalid(
        "input size does not match signature: %d!=%d. Sent extra: {%s}. Missing but required: {%s}.",
        given.size(), known.size(), String.join(",", extra), String.join(",", missing));
  }

  private static void checkFilter(Target target, List<String> filter) {
    Set<String> stored = target.signature().getOutputsMap().keySet();
    Set<String> seen = new HashSet<>();
    for (String name : filter) {
      // A sparse or ragged output is answered as its components, which have names of their own.
      if (!stored.contains(name) && !names(target.model().function().outputs()).contains(name)) {
        throw invalid(
            "output tensor alias not found in signature: %s Outputs expected to be in the set {%s}.",
            name, String.join(",", new TreeSet<>(stored)));
      }
      require(seen.add(name), "duplicate output tensor alias: %s", name);
    }
  }

  private static Set<String> names(List<TensorSpec> specs) {
    return new TreeSet<>(specs.stream().map(TensorSpec::name).toList());
  }

  /** Classifies examples, whose memory it takes from the lease. */
  public CompletableFuture<ClassificationResponse> classify(
      Target target, ExampleInput input, Lease lease) {
    Map<String, Tensor> inputs = examples(input, lease);
    int rows = ExampleBatch.of(input).examples().size();
    return Waiting.map(
        target.call(inputs),
        outputs ->
            ClassificationResponse.newBuilder()
                .setModelSpec(target.spec())
                .setResult(ExampleResults.classification(outputs, rows, lease))
                .build());
  }

  /** Computes a number for each of some examples, whose memory it takes from the lease. */
  public CompletableFuture<RegressionResponse> regress(
      Target target, ExampleInput input, Lease lease) {
    Map<String, Tensor> inputs = examples(input, lease);
    int rows = ExampleBatch.of(input).examples().size();
    return Waiting.map(
        target.call(inputs),
        outputs ->
            RegressionResponse.newBuilder()
                .setModelSpec(target.spec())
                .setResult(ExampleResults.regression(outputs, rows))
                .build());
  }

  private Map<String, Tensor> examples(ExampleInput input, Lease lease) {
    ExampleBatch batch = ExampleBatch.of(input);
    int rows = batch.examples().size();
    require(rows > 0, "Input is empty. Send at least one example.");
    limits.checkRows(rows);
    lease.take(batch.bytes() + (long) rows * EXAMPLE_BYTES);
    return batch.inputs();
  }

  /** Runs several signatures on the same examples, all in the version that the first task names. */
  public CompletableFuture<MultiInferenceResponse> multiInference(
      MultiInferenceRequest request, @Nullable Duration timeout, Lease lease) {
    List<Target> targets = targets(request, timeout);
    Map<String, Tensor> inputs = examples(request.getInput(), lease);
    int rows = ExampleBatch.of(request.getInput()).examples().size();
    List<CompletableFuture<MultiInferenceResponse.Result>> tasks = new ArrayList<>();
    for (int i = 0; i < targets.size(); i++) {
      Target target = targets.get(i);
      boolean classifies = methodOf(request.getTasks(i)) == Method.CLASSIFY;
      var result = MultiInferenceResponse.Result.newBuilder().setModelSpec(target.spec());
      tasks.add(
          Waiting.map(
              target.call(inputs),
              outputs ->
                  (classifies
                          ? result.setClassificationResult(
                              ExampleResults.classification(outputs, rows, lease))
                          : result.setRegressionResult(ExampleResults.regression(outputs, rows)))
                      .build()));
    }
    return Waiting.map(
        all(tasks), results -> MultiInferenceResponse.newBuilder().addAllResults(results).build());
  }

  /** Gathers results in order. The first failure, or a cancellation, stops the other parts. */
  private static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> parts) {
    CompletableFuture<List<T>> result =
        CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
            .thenApply(_ -> parts.stream().map(CompletableFuture::join).toList());
    parts.forEach(part -> Waiting.onFailure(part, result::completeExceptionally));
    Waiting.onFailure(result, e -> parts.forEach(part -> part.completeExceptionally(e)));
    return result;
  }

  private List<Target> targets(MultiInferenceRequest request, @Nullable Duration timeout) {
    require(request.getTasksCount() > 0, "Missing ModelSpec: the request has no task.");
    ModelSpec first = request.getTasks(0).getModelSpec();
    for (MultiInferenceRequest.Task task : request.getTasksList()) {
      String name = task.getModelSpec().getName();
      require(!name.isEmpty(), "Found ModelSpec with an empty model name.");
      require(
          name.equals(first.getName()),
          "All ModelSpecs in a MultiInferenceRequest must access the same model name.");
    }
    ServedModel version = catalog.find(first);
    Set<String> seen = new HashSet<>();
    List<Target> targets = new ArrayList<>();
    for (MultiInferenceRequest.Task task : request.getTasksList()) {
      String given = task.getModelSpec().getSignatureName();
      String name = given.isEmpty() ? DEFAULT_SIGNATURE : given;
      require(seen.add(name), "Duplicate evaluation of signature: %s", name);
      require(
          Catalog.signatures(version).containsKey(name),
          "Requested signature not found in model graph: %s",
          name);
      targets.add(target(version, task.getModelSpec(), methodOf(task), timeout));
    }
    return targets;
  }

  private static Method methodOf(MultiInferenceRequest.Task task) {
    for (Method method : List.of(Method.CLASSIFY, Method.REGRESS)) {
      if (method.storedName().equals(task.getMethodName())) {
        return method;
      }
    }
    throw StatusCode.UNIMPLEMENTED.error(
        "Unsupported signature method_name: %s. A task can only classify or regress.",
        task.getMethodName());
  }
}
