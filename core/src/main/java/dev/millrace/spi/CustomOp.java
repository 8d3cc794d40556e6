package dev.millrace.spi;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.bridge.Bridge;
import dev.millrace.eager.EagerContext;
import dev.millrace.eager.Facades;
import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.OpSignature.Trait;
import dev.millrace.graph.ShapeRule;
import dev.millrace.graph.SignatureSyntax;
import dev.millrace.graph.StandardOps;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.OpKernel;
import dev.millrace.runtime.Engine;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An op of your own, with a kernel in Java. Once registered it is like any other: {@link Op} runs
 * it by its name, functions trace it, and a model that uses it runs.
 *
 * {@snippet :
 * CustomOp shift =
 *     CustomOp.named("AcmeShift")
 *         .input("x: T")
 *         .output("y: T")
 *         .attr("T: type {float32, float64}")
 *         .attr("by: float = 1")
 *         .shapes(call -> List.of(call.input(0)))
 *         .kernel(call -> List.of(call.input(0).add(call.attrs().getFloat("by"))));
 * shift.register(Context.current());
 * }
 */
public final class CustomOp {
  static {
    Facades.register(
        CustomOp.class, op -> op.definition(setup -> new EagerContext(Engine.of(setup))));
  }

  private final OpSignature signature;
  private final @Nullable ShapeFunction shapes;
  private final @Nullable Function<OpAttributes, List<String>> lacks;
  private final @Nullable Function<OpAttributes, Map<Integer, Integer>> forwards;
  private final Function<KernelContext, CustomKernel> factory;
  private final boolean isComposite;
  private final int batchedInputs;
  private final @Nullable RowRule rowRule;

  /** Says how an op whose attributes decide its work treats the rows of a batch. */
  @FunctionalInterface
  public interface RowRule {
    /**
     * Returns the indices of the outputs that have one row for each row of the given inputs, which
     * depends on no other row. The remaining inputs are the same for all rows, and the remaining
     * outputs must depend on those alone. Rows lie along the first dimension.
     *
     * @throws MillraceException with the reason, if that is not certain for this node
     */
    Set<Integer> outputsWithRows(OpAttributes attrs, Set<Integer> inputsWithRows);
  }

  private CustomOp(
      Builder builder, Function<KernelContext, CustomKernel> factory, boolean isComposite) {
    this.signature = builder.signature();
    this.shapes = builder.shapes;
    this.lacks = builder.lacks;
    this.forwards = builder.forwards;
    this.factory = factory;
    this.isComposite = isComposite;
    this.batchedInputs = builder.batchedInputs;
    this.rowRule = builder.rowRule;
  }

  /**
   * Starts the description of an op. To supply the kernel of a TensorFlow op that Millrace lacks,
   * give its name and declare no inputs, outputs or attributes.
   */
  public static Builder named(String name) {
    require(name.matches("[A-Z][\\w>]*"), "'%s' is not an op name such as 'AcmeShift'.", name);
    return new Builder(name);
  }

  /** Returns the op's name. */
  public String name() {
    return signature.name();
  }

  /**
   * Makes the op known to a context, and to the functions and graphs that are made in it.
   *
   * @throws MillraceException with ALREADY_EXISTS if a kernel or a function there has its name
   */
  public void register(Context context) {
    if (context.hasFunction(name())) {
      throw StatusCode.ALREADY_EXISTS.error("There is already a function named '%s'.", name());
    }
    EagerContext eager = Bridge.eager(context);
    eager.engine().kernels().add(definition(_ -> eager));
  }

  /** Makes the op's kernels, whose inner ops run in the given contexts. */
  private OpKernel definition(Function<KernelSetup, EagerContext> contexts) {
    ShapeRule rule = shapes == null ? ShapeRule.UNKNOWN : UserCode.rule(shapes);
    OpKernel definition =
        new Kernels()
            .define(
                signature,
                rule,
                setup -> {
                  CustomKernel kernel = UserCode.prepare(factory, setup);
                  return isComposite
                      ? new CompositeKernel(kernel, setup)
                      : UserCode.kernel(kernel, setup, contexts.apply(setup));
                });
    definition.rowWise(batchedInputs);
    if (rowRule != null) {
      definition.rowWise(
          (attrs, inputs) -> rowRule.outputsWithRows(new OpAttributes(attrs), inputs));
    }
    if (forwards != null) {
      definition.forwarding(attrs -> forwards.apply(new OpAttributes(attrs)));
    }
    if (lacks != null) {
      definition.lacking(attrs -> lacks.apply(new OpAttributes(attrs)));
    }
    return isComposite ? definition.borrowsInputs() : definition;
  }

  /** The description of a {@link CustomOp}, which {@link #kernel} or one of its kin completes. */
  public static final class Builder {
    private final String name;
    private final List<String> inputs = new ArrayList<>();
    private final List<String> outputs = new ArrayList<>();
    private final List<String> attrs = new ArrayList<>();
    private boolean stateful;
    private int batchedInputs;
    private @Nullable RowRule rowRule;
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    private @Nullable ShapeFunction shapes;
    private @Nullable Function<OpAttributes, List<String>> lacks;
    private @Nullable Function<OpAttributes, Map<Integer, Integer>> forwards;

    private Builder(String name) {
      this.name = name;
    }

    /**
     * Declares the next input: {@code x: float32}; {@code x: T} for an attribute that is a type or
     * a list of types; or {@code xs: N * T} for as many tensors as an integer attribute says.
     */
    @CanIgnoreReturnValue
    public Builder input(String declaration) {
      inputs.add(declaration);
      return this;
    }

    /** Declares the next output, in the form of an {@link #input}. */
    @CanIgnoreReturnValue
    public Builder output(String declaration) {
      outputs.add(declaration);
      return this;
    }

    /**
     * Declares an attribute by its name, its kind and, optionally, allowed values, a minimum and a
     * default: {@code T: type {float32, int32}}, {@code N: int >= 1}, {@code mode: string =
     * 'fast'}, {@code axes: list(int) = [0, 1]}. The other kinds are {@code float}, {@code bool},
     * {@code shape} and {@code tensor}.
     */
    @CanIgnoreReturnValue
    public Builder attr(String declaration) {
      attrs.add(declaration);
      return this;
    }

    /**
     * Declares that the kernel has effects, waits, or gives other results for the same inputs. It
     * then runs each time; otherwise a graph may compute it ahead of time, once for two, or never.
     */
    @CanIgnoreReturnValue
    public Builder stateful() {
      stateful = true;
      return this;
    }

    /**
     * Declares that the kernel changes nothing, although it is stateful or takes a resource. A
     * graph may then drop it if it is unused, and a model that has it can be warmed up.
     */
    @CanIgnoreReturnValue
    public Builder readOnly() {
      traits.add(Trait.READS_ONLY);
      return this;
    }

    /** Lets the kernel use {@link KernelContext#readable}. That makes it {@link #stateful}. */
    @CanIgnoreReturnValue
    public Builder readsFiles() {
      traits.add(Trait.READS_FILES);
      return stateful();
    }

    /**
     * Says which features that a node's attributes ask for the kernel lacks. A model with such a
     * node is refused before it runs, and its summary lists them among the missing ops.
     */
    @CanIgnoreReturnValue
    public Builder unsupported(Function<OpAttributes, List<String>> features) {
      lacks = features;
      return this;
    }

    /**
     * Says which outputs of a node are inputs unchanged, as a map from the index of an output to
     * that of its input. A variable that is only assigned its own value that way stays a constant.
     */
    @CanIgnoreReturnValue
    public Builder forwards(Function<OpAttributes, Map<Integer, Integer>> inputsByOutput) {
      forwards = inputsByOutput;
      return this;
    }

    /**
     * Declares that calls of a model with this op may be merged into batches. The first {@code
     * count} input tensors each have one row for each example, unless they are empty. The first
     * output has as many rows, and each depends only on that row of those inputs and on the later
     * inputs. The op must also declare its {@link #shapes}.
     */
    @CanIgnoreReturnValue
    public Builder rowWise(int count) {
      require(count > 0, "An op that works row by row needs at least one input with rows.");
      batchedInputs = count;
      return this;
    }

    /**
     * Like {@link #rowWise(int)}, for an op that must be asked for each node. It is asked only if
     * some input has rows.
     */
    @CanIgnoreReturnValue
    public Builder rowWise(RowRule rule) {
      rowRule = rule;
      return this;
    }

    /** Says how the outputs' shapes follow from the inputs'. Without this, they are unknown. */
    @CanIgnoreReturnValue
    public Builder shapes(ShapeFunction function) {
      shapes = function;
      return this;
    }

    /**
     * Completes the op with its kernel.
     *
     * @throws MillraceException with INVALID_ARGUMENT if a declaration is malformed
     */
    public CustomOp kernel(CustomKernel kernel) {
      return kernels(_ -> kernel);
    }

    /**
     * Completes the op with a factory that prepares a kernel for each node. The node's context
     * offers resources, files and threads.
     *
     * @throws MillraceException with INVALID_ARGUMENT if a declaration is malformed
     */
    public CustomOp kernels(Function<KernelContext, CustomKernel> factory) {
      return new CustomOp(this, factory, false);
    }

    /**
     * Completes an op that is made of other ops. Its kernel is traced once for each set of input
     * shapes, so it sees symbolic tensors of fully known shapes. The trace is optimized like any
     * graph, with the node's constant inputs as weights. A node keeps its latest 64 traces.
     *
     * @throws MillraceException with INVALID_ARGUMENT if a declaration is malformed
     */
    public CustomOp composite(Function<KernelContext, CustomKernel> factory) {
      return new CustomOp(this, factory, true);
    }

    private OpSignature signature() {
      OpSignature standard = StandardOps.find(name);
      if (standard != null) {
        require(
            inputs.isEmpty()
                && outputs.isEmpty()
                && attrs.isEmpty()
                && traits.isEmpty()
                && (!stateful || standard.isStateful()),
            "%s is one of TensorFlow's ops, so its signature cannot be declared.",
            name);
        return standard;
      }
      OpSignature parsed =
          SignatureSyntax.parse(
              String.join(
                  "|",
                  name,
                  String.join(";", inputs),
                  String.join(";", outputs),
                  String.join(";", attrs),
                  stateful ? "stateful" : ""));
      Stream.concat(parsed.inputs().stream(), parsed.outputs().stream())
          .forEach(arg -> check(parsed, arg));
      return parsed.with(traits);
    }

    private static void check(OpSignature op, ArgSignature arg) {
      require(!arg.isRef(), "'%s' cannot be a reference. Use a resource.", arg.name());
      require(
          arg.countAttr().isEmpty()
              || op.attr(arg.countAttr()).filter(attr -> attr.typeName().equals("int")).isPresent(),
          "'%s' needs the attribute '%s: int'.",
          arg.name(),
          arg.countAttr());
    }
  }
}
