package dev.millrace.kernel;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.AttrSignature;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.ShapeRule;
import dev.millrace.graph.StandardOps;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An op that can run on the CPU: its signature, its shape rule and its kernel. */
public final class OpKernel {
  private final String name;
  private final ShapeRule rule;
  private final KernelFactory factory;
  private final Map<String, Predicate<DType>> typeLimits = new HashMap<>();
  private Set<String> quantizedAttrs = Set.of();
  private @Nullable OpSignature signature;
  private @Nullable Function<Attributes, List<String>> lacks;
  private @Nullable Function<Attributes, Map<Integer, Integer>> forwards;
  private boolean borrowsInputs;
  private int batchedInputs;
  private @Nullable BiFunction<Attributes, Set<Integer>, Set<Integer>> rowRule;

  OpKernel(String name, @Nullable OpSignature signature, ShapeRule rule, KernelFactory factory) {
    this.name = name;
    this.signature = signature;
    this.rule = rule;
    this.factory = factory;
  }

  /** Declares that of the dtypes that the signature allows for an attribute, only some work. */
  @CanIgnoreReturnValue
  public OpKernel only(String typeAttr, Predicate<DType> supported) {
    typeLimits.put(typeAttr, supported);
    return this;
  }

  /**
   * Declares that the kernel handles quantized dtypes for an attribute: only those given, or if
   * none is, every dtype that the signature allows.
   */
  @CanIgnoreReturnValue
  public OpKernel quantized(String typeAttr, DType... dtypes) {
    quantizedAttrs = new HashSet<>(quantizedAttrs);
    quantizedAttrs.add(typeAttr);
    return dtypes.length == 0 ? this : only(typeAttr, List.of(dtypes)::contains);
  }

  /**
   * Declares that the kernel stores no input's array beyond its outputs, except by way of {@link
   * HostTensor#kept}. Otherwise an op that is stateful or touches a resource, reference or variant
   * is assumed to, and the arrays of its inputs are never reused.
   */
  @CanIgnoreReturnValue
  public OpKernel borrowsInputs() {
    borrowsInputs = true;
    return this;
  }

  public String name() {
    return name;
  }

  public OpSignature signature() {
    OpSignature known = signature;
    if (known == null) {
      known = StandardOps.get(name);
      signature = known;
    }
    return known;
  }

  public ShapeRule rule() {
    return rule;
  }

  /** Tells whether the kernel may hold on to an input after it returns. */
  public boolean mayKeepInputs(Attributes attrs) {
    OpSignature op = signature();
    return !borrowsInputs
        && (op.isStateful()
            || op.inputs().stream().anyMatch(ArgSignature::isRef)
            || op.inputTypes(attrs).stream().anyMatch(OpKernel::isContainer)
            || op.outputTypes(attrs).stream().anyMatch(OpKernel::isContainer));
  }

  private static boolean isContainer(DType dtype) {
    return dtype == DType.RESOURCE || dtype == DType.VARIANT;
  }

  /**
   * Tells whether the kernel handles a dtype for a type attribute. Quantized types work only where
   * the signature takes any dtype, which is where data is merely moved, or where the kernel is
   * declared {@link #quantized}.
   */
  public boolean supports(AttrSignature attr, DType dtype) {
    Predicate<DType> limit = typeLimits.get(attr.name());
    boolean isHandled = !dtype.isQuantized() || quantizedAttrs.contains(attr.name());
    return (attr.allowed().isEmpty() || (attr.allowed().contains(dtype) && isHandled))
        && (limit == null || limit.test(dtype));
  }

  /** Declares how to find the features that some attributes ask for and the kernel lacks. */
  @CanIgnoreReturnValue
  public OpKernel lacking(Function<Attributes, List<String>> features) {
    lacks = features;
    return this;
  }

  /** Declares how to find the outputs that are inputs unchanged. */
  @CanIgnoreReturnValue
  public OpKernel forwarding(Function<Attributes, Map<Integer, Integer>> inputsByOutput) {
    forwards = inputsByOutput;
    return this;
  }

  /** Declares that the first output is computed row by row from this many leading inputs. */
  @CanIgnoreReturnValue
  public OpKernel rowWise(int inputs) {
    batchedInputs = inputs;
    return this;
  }

  /** Declares how to find the outputs that have independent rows, given the inputs that do. */
  @CanIgnoreReturnValue
  public OpKernel rowWise(BiFunction<Attributes, Set<Integer>, Set<Integer>> rule) {
    rowRule = rule;
    return this;
  }

  public @Nullable BiFunction<Attributes, Set<Integer>, Set<Integer>> rowRule() {
    return rowRule;
  }

  /** Returns the number that {@link #rowWise(int)} declared, or 0. */
  public int batchedInputs() {
    return batchedInputs;
  }

  /** Returns, for each output that is declared to be an input unchanged, that input's index. */
  public Map<Integer, Integer> forwarded(Attributes attrs) {
    return forwards == null ? Map.of() : forwards.apply(attrs);
  }

  /** Returns all the reasons why there is no kernel for these attributes. */
  public List<String> missing(Attributes attrs) {
    String dtype = unsupported(attrs);
    if (dtype != null) {
      return List.of(dtype);
    }
    return lacks == null
        ? List.of()
        : lacks.apply(attrs).stream().map(feature -> name + " with " + feature).toList();
  }

  /** Returns the dtype among these attributes that has no kernel, or null if there is none. */
  public @Nullable String unsupported(Attributes attrs) {
    for (AttrSignature attr : signature().attrs()) {
      if (attr.kind() == AttrSignature.Kind.TYPE) {
        for (DType dtype :
            attr.isList() ? attrs.getTypes(attr.name()) : List.of(attrs.getType(attr.name()))) {
          if (!supports(attr, dtype)) {
            return name + " with " + attr.name() + "=" + dtype;
          }
        }
      }
    }
    return null;
  }

  public Kernel prepare(KernelSetup setup) {
    return factory.prepare(setup);
  }
}
