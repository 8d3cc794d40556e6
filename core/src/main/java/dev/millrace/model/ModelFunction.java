package dev.millrace.model;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.RaggedTensor;
import dev.millrace.SparseTensor;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.bridge.Bridge;
import dev.millrace.eager.Facades;
import dev.millrace.eager.OpScope;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.model.graph.Batchability;
import dev.millrace.model.graph.ExampleFeatures;
import dev.millrace.model.graph.FunctionAnalyses;
import dev.millrace.model.graph.ModelGraph;
import dev.millrace.model.graph.Wiring;
import dev.millrace.model.objects.Names;
import dev.millrace.runtime.Program;
import dev.millrace.threads.Workers;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A signature or one trace of a function of a {@link SavedModel}, or a part of a {@link
 * FrozenGraph}: named inputs to named outputs. It is compiled on the first call, and any number of
 * threads may call it at once.
 *
 * <p>Inputs are checked by name, dtype and shape before anything runs. A {@link SparseTensor} or a
 * {@link RaggedTensor} is passed and returned as its components.
 *
 * <p>A call ends with CANCELLED at its next step once its thread is interrupted, or the scope of an
 * enclosing {@code Tf.cancellable} is cancelled.
 *
 * <p>While a gradient tape records or a function is traced, a call is one op like any other:
 * gradients flow to its inputs and to the model's variables.
 */
public final class ModelFunction {
  static {
    Facades.register(
        ModelFunction.class,
        new Facades.Opener<ModelFunction, FunctionAnalyses>() {
          @Override
          public FunctionAnalyses unwrap(ModelFunction function) {
            return new FunctionAnalyses(
                function.batchability(),
                new ExampleFeatures(function.wiring, function.graph.library()));
          }
        });
  }

  private final String description;
  private final Wiring wiring;
  private final ModelGraph graph;
  private final Wiring.Port[] inputs;
  private final Wiring.@Nullable Port soleInput;
  private final boolean checksShapes;
  private final boolean hasAliases;
  private final List<String> outputNames;
  private volatile @Nullable Program program;
  private @Nullable DispatchedCall dispatched;
  private volatile @Nullable Batchability batchability;

  ModelFunction(String description, Wiring wiring, ModelGraph graph) {
    this(description, wiring, graph, true);
  }

  ModelFunction(String description, Wiring wiring, ModelGraph graph, boolean checksShapes) {
    this.checksShapes = checksShapes;
    this.description = description;
    this.wiring = wiring;
    this.graph = graph;
    this.inputs = wiring.inputs().toArray(Wiring.Port[]::new);
    List<Wiring.Port> needed =
        wiring.inputs().stream()
            .filter(port -> port.fallback() == null || inputs.length == 1)
            .toList();
    this.soleInput = needed.size() == 1 ? needed.getFirst() : null;
    this.hasAliases = wiring.feeds().size() < inputs.length;
    this.outputNames = wiring.outputs().stream().map(Wiring.Port::name).toList();
  }

  /** Returns the name, dtype and shape of each input. */
  public List<TensorSpec> inputs() {
    return Wiring.specs(wiring.inputs());
  }

  /** Tells whether the model has a default for an input, so that a call may leave it out. */
  public boolean hasDefault(String input) {
    return Arrays.stream(inputs)
        .anyMatch(port -> port.name().equals(input) && port.fallback() != null);
  }

  /** Returns the name and dtype of each output, and its shape as far as the model states it. */
  public List<TensorSpec> outputs() {
    return Wiring.specs(wiring.outputs());
  }

  /**
   * Computes all outputs. An input for which the model has a default may be left out.
   *
   * @return an unmodifiable map, in the order of {@link #outputs()}
   * @throws MillraceException with INVALID_ARGUMENT if the inputs do not fit {@link #inputs()}
   */
  public Map<String, Tensor> call(Map<String, Tensor> values) {
    Tensor[] arguments = arguments(values, checksShapes);
    try {
      return named(run(arguments));
    } catch (MillraceException e) {
      if (!checksShapes && e.code() == StatusCode.INVALID_ARGUMENT) {
        var _ = arguments(values); // A wrong shape says more than an op's complaint about it.
      }
      throw e;
    }
  }

  /** Computes the only output from the only input, not counting those that have a default. */
  public Tensor call(Tensor value) {
    if (soleInput == null || outputNames.size() != 1) {
      throw invalid(
          "The %s has the inputs %s and the outputs %s, so call it with a map.",
          description, Names.quoted(inputNames()), Names.quoted(outputNames));
    }
    return inputs.length == 1
        ? run(checked(soleInput, value))[0]
        : run(arguments(Map.of(soleInput.name(), value)))[0];
  }

  /**
   * Calls the function until it runs at full speed, so that a service's first requests do not pay
   * for compiling. That takes a second or two beyond a few calls.
   *
   * @param sample inputs with the shapes that later calls will have
   * @throws MillraceException with FAILED_PRECONDITION if a call would change the model's state
   */
  public void warmUp(Map<String, Tensor> sample) {
    if (changesState()) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "The %s changes the model's state, so it cannot be called just to warm it up.",
          description);
    }
    ModelWarmUp.repeat(List.of(() -> call(sample)));
  }

  /**
   * Says why calls like this one cannot be merged along their first dimension, or is empty if they
   * can. Calls are alike if they have one row or more, the same input names, and the same shapes
   * after the first dimension.
   *
   * <p>Empty means that it was proven from the graph that each output has one row for each input
   * row, which depends on that row alone, and that a call changes nothing and draws no random
   * numbers. A merged call fails if one of its parts would. Answers are cached.
   *
   * @param sample inputs, of which only the names, dtypes and shapes are read. If they do not fit
   *     {@link #inputs()}, that is the reason.
   */
  public Optional<String> whyNotBatchable(Map<String, Tensor> sample) {
    return whyNotBatchable(sample, Set.of());
  }

  /**
   * Like {@link #whyNotBatchable(Map)}, for calls in which some inputs have no rows, such as a
   * scalar threshold. Calls are alike only if they also have the sample's values for those, which
   * the merged call is given once.
   *
   * @param shared the names of those inputs
   * @throws MillraceException with INVALID_ARGUMENT if one is not in the sample
   */
  public Optional<String> whyNotBatchable(Map<String, Tensor> sample, Set<String> shared) {
    for (String name : shared) {
      if (!sample.containsKey(name)) {
        throw invalid("The sample has no value for the shared input '%s'.", name);
      }
    }
    return takes(sample)
        ? batchability().whyNot(sample, shared)
        : Optional.of("The inputs do not fit the " + description + ".");
  }

  private Batchability batchability() {
    Batchability known = batchability;
    return known != null ? known : createBatchability();
  }

  private synchronized Batchability createBatchability() {
    Batchability known = batchability;
    if (known == null) {
      known = new Batchability(wiring, graph);
      batchability = known;
    }
    return known;
  }

  /** Computes all outputs from all inputs, which the caller has matched with their descriptions. */
  List<Tensor> callInOrder(List<Tensor> values) {
    var arguments = new Tensor[inputs.length];
    Arrays.setAll(arguments, i -> checked(inputs[i], values.get(i)));
    return List.of(run(arguments));
  }

  /** Tells whether the names, dtypes and shapes of these inputs are right. */
  boolean takes(Map<String, Tensor> values) {
    int taken = 0;
    for (Wiring.Port input : inputs) {
      Tensor value = values.get(input.name());
      if (value == null ? input.fallback() == null : !takes(input, value)) {
        return false;
      }
      taken += value == null ? 0 : 1;
    }
    return taken == values.size();
  }

  /** Tells whether the dtype and shape are right for the only input that has no default. */
  boolean takes(Tensor value) {
    return soleInput != null && takes(soleInput, value);
  }

  private static boolean takes(Wiring.Port input, Tensor value) {
    return value.dtype() == input.dtype() && input.shape().isCompatibleWith(value.shape());
  }

  /** Does the compiling that needs no inputs. */
  void compile() {
    var _ = program().compile();
  }

  /** Tells whether a call may have a lasting effect, such as assigning to a variable. */
  public boolean changesState() {
    return graph.changesState(wiring.computation());
  }

  private Tensor[] run(Tensor... arguments) {
    if (OpScope.isObserved()) {
      return dispatched().call(List.of(arguments)).toArray(Tensor[]::new);
    }
    HostTensor[] values;
    Workers.enterModel();
    try {
      values = program().run(hosts(arguments), OpScope.currentCancellation());
    } finally {
      Workers.leaveModel();
    }
    var results = new Tensor[values.length];
    for (int i = 0; i < results.length; i++) {
      results[i] = Bridge.tensor(values[i]);
    }
    return results;
  }

  private static HostTensor[] hosts(Tensor[] tensors) {
    var values = new HostTensor[tensors.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = Bridge.host(tensors[i]);
    }
    return values;
  }

  private synchronized DispatchedCall dispatched() {
    if (dispatched == null) {
      dispatched = new DispatchedCall(description, wiring, graph);
    }
    return dispatched;
  }

  /**
   * Makes one call, and returns its steps in the order in which they ended. The steps are those of
   * the compiled plan, where ops may have been fused or folded away.
   */
  public List<StepTiming> profile(Map<String, Tensor> values) {
    var recorder = new StepRecorder();
    program().run(hosts(arguments(values)), OpScope.currentCancellation(), recorder);
    return recorder.timings();
  }

  private Tensor[] arguments(Map<String, Tensor> values) {
    return arguments(values, true);
  }

  private Tensor[] arguments(Map<String, Tensor> values, boolean needsShapes) {
    var arguments = new Tensor[inputs.length];
    int taken = 0;
    for (int i = 0; i < inputs.length; i++) {
      Tensor value = values.get(inputs[i].name());
      HostTensor fallback = inputs[i].fallback();
      if (value != null) {
        arguments[i] =
            !needsShapes && value.dtype() == inputs[i].dtype() ? value : checked(inputs[i], value);
        taken++;
      } else if (fallback != null) {
        arguments[i] = Bridge.tensor(fallback);
      } else {
        throw wrongNames(values.keySet());
      }
    }
    if (taken != values.size()) {
      throw wrongNames(values.keySet());
    }
    return hasAliases ? oncePerTensor(arguments) : arguments;
  }

  /** Inputs that name one tensor of the graph must agree, since only one value can be fed. */
  private Tensor[] oncePerTensor(Tensor[] arguments) {
    Map<Output, Integer> firstUses = new HashMap<>();
    List<Tensor> fed = new ArrayList<>();
    for (int i = 0; i < inputs.length; i++) {
      Integer first = firstUses.putIfAbsent(inputs[i].tensor(), i);
      if (first == null) {
        fed.add(arguments[i]);
      } else if (!isSameValue(arguments[first], arguments[i])) {
        throw invalid(
            "The inputs '%s' and '%s' of %s are one tensor, '%s', but were given different values. Pass the same for both.",
            inputs[first].name(), inputs[i].name(), description, inputs[i].tensor());
      }
    }
    return fed.toArray(Tensor[]::new);
  }

  private static boolean isSameValue(Tensor a, Tensor b) {
    return a.equals(b)
        || (!a.isSymbolic() && !b.isSymbolic() && Bridge.host(a).contentEquals(Bridge.host(b)));
  }

  private Tensor checked(Wiring.Port input, Tensor value) {
    if (value.dtype() != input.dtype()) {
      throw invalid(
          "Input '%s' has dtype %s, but %s expects %s. Convert it to %s first.",
          input.name(), value.dtype(), description, input.dtype(), input.dtype());
    }
    Shape shape = value.shape();
    if (!input.shape().isCompatibleWith(shape)) {
      boolean lacksBatch =
          input.shape().rank() == shape.rank() + 1
              && input.shape().isCompatibleWith(Shape.of(1).concat(shape));
      throw invalid(
          "Input '%s' has shape %s, but %s expects %s.%s",
          input.name(),
          shape,
          description,
          input.shape(),
          lacksBatch ? " Add a batch dimension in front." : "");
    }
    return value;
  }

  private MillraceException wrongNames(Set<String> given) {
    var unknown = new TreeSet<>(given);
    inputNames().forEach(unknown::remove);
    if (!unknown.isEmpty()) {
      return invalid(
          "The %s has no input %s. Its inputs are: %s.",
          description, Names.quoted(unknown), Names.quoted(inputNames()));
    }
    List<String> missing =
        Arrays.stream(inputs)
            .filter(input -> input.fallback() == null && !given.contains(input.name()))
            .map(Wiring.Port::name)
            .toList();
    return invalid(
        "The %s needs a value for %s, but was given: %s.",
        description, Names.quoted(missing), Names.quoted(new TreeSet<>(given)));
  }

  private List<String> inputNames() {
    return Arrays.stream(inputs).map(Wiring.Port::name).toList();
  }

  private Map<String, Tensor> named(Tensor[] results) {
    if (results.length == 1) {
      return Collections.singletonMap(outputNames.getFirst(), results[0]);
    }
    Map<String, Tensor> outputs = LinkedHashMap.newLinkedHashMap(results.length);
    for (int i = 0; i < results.length; i++) {
      outputs.put(outputNames.get(i), results[i]);
    }
    return Collections.unmodifiableMap(outputs);
  }

  private Program program() {
    Program known = program;
    return known != null ? known : createProgram();
  }

  private synchronized Program createProgram() {
    Program known = program;
    if (known == null) {
      known = graph.program(wiring.computation());
      program = known;
    }
    return known;
  }

  Wiring wiring() {
    return wiring;
  }

  @Override
  public String toString() {
    return description + " " + inputs() + " -> " + outputs();
  }
}
