package dev.millrace.compiler.analysis;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.OpKernel;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import org.jspecify.annotations.Nullable;

/** Works out the shapes of a node's outputs, and the values of small ones, from its inputs. */
public final class Inference {
  private final Target target;
  private final FunctionLibrary library;
  private final boolean trustsDeclarations;
  private final int depth;
  private final CallShapes.Memory memory;

  private Inference(
      Target target,
      FunctionLibrary library,
      boolean trustsDeclarations,
      int depth,
      CallShapes.Memory memory) {
    this.memory = memory;
    this.target = target;
    this.library = library;
    this.trustsDeclarations = trustsDeclarations;
    this.depth = depth;
  }

  /** Returns the inference for graphs being built, which takes declared shapes at their word. */
  public static Inference forBuilding(Target target, FunctionLibrary library) {
    return new Inference(target, library, true, 0, new CallShapes.Memory());
  }

  /** Returns the inference for plans, which relies only on what holds in every run. */
  public static Inference forCompiling(Target target, FunctionLibrary library) {
    return new Inference(target, library, false, 0, new CallShapes.Memory());
  }

  /** Returns a tensor's value if it is a constant, or small and wholly inferred; otherwise null. */
  public static @Nullable HostTensor knownValue(Output tensor) {
    return SmallValues.known(tensor);
  }

  /** Returns what is known of a tensor's integers, as {@link ShapeContext#partialValue} does. */
  public static long @Nullable [] partialValue(Output tensor) {
    return SmallValues.partial(tensor);
  }

  /** Records what is known on the node's outputs, or throws if its inputs cannot fit its op. */
  public void infer(Node node) {
    if (node.is("_Arg") || node.problem() != null) {
      return;
    }
    if (node.is("Const") && node.attrs().getType("dtype") == DType.RESOURCE) {
      node.output(0).setShape(node.attrs().getTensor("value").shape());
      return;
    }
    forget(node);
    if (!library.calledBy(node).isEmpty()) {
      new CallShapes(this, library, memory).infer(node);
      return;
    }
    if (findsScalars(node)) {
      node.output(0).setShape(node.input(1).shape());
      return;
    }
    OpKernel kernel = target.kernels().find(node.op());
    if (kernel != null && (trustsDeclarations || isReliable(node))) {
      kernel.rule().apply(new NodeShapes(node));
      SmallValues.infer(node, target);
    }
  }

  /** Like {@link #infer}, but leaves a node that is bound to fail to do so when it runs. */
  public void inferQuietly(Node node) {
    try {
      infer(node);
    } catch (MillraceException e) {
      forget(node);
    }
  }

  private static void forget(Node node) {
    for (Output output : node.outputs()) {
      output.setShape(Shape.unknown());
      output.setContentShape(Shape.unknown());
      output.setInferredValue(null);
    }
  }

  /** A lookup's shape depends on the kind of its table, which a shape rule cannot see. */
  private static boolean findsScalars(Node node) {
    return node.is("LookupTableFindV2")
        && node.input(0).node().is("HashTableV2")
        && node.input(2).shape().rank() == 0;
  }

  /** A variable's declared shape does not bind what is assigned to it. */
  private static boolean isReliable(Node node) {
    if (node.is("VarHandleOp") || node.isPlaceholder()) {
      return false;
    }
    for (Output output : node.outputs()) {
      if (output.isRef()) {
        return false;
      }
    }
    return true;
  }

  /** Returns the inference for the body of a called function, or null where calls nest too deep. */
  @Nullable Inference nested() {
    return depth < 3 ? new Inference(target, library, trustsDeclarations, depth + 1, memory) : null;
  }

  int depth() {
    return depth;
  }

  /** A node of a graph, as its shape rule sees it. */
  private record NodeShapes(Node node) implements ShapeContext {
    @Override
    public Attributes attrs() {
      return node.attrs();
    }

    @Override
    public int inputCount() {
      return node.inputs().size();
    }

    @Override
    public int outputCount() {
      return node.outputs().size();
    }

    @Override
    public DType inputType(int index) {
      return node.input(index).dtype();
    }

    @Override
    public Shape input(int index) {
      return node.input(index).shape();
    }

    @Override
    public @Nullable HostTensor value(int index) {
      return SmallValues.known(node.input(index));
    }

    @Override
    public long @Nullable [] partialValue(int index) {
      return SmallValues.partial(node.input(index));
    }

    @Override
    public Shape contentShape(int index) {
      return node.input(index).contentShape();
    }

    @Override
    public void setOutput(int index, Shape shape) {
      node.output(index).setShape(shape);
    }

    @Override
    public void setContentShape(int index, Shape shape) {
      node.output(index).setContentShape(shape);
    }
  }
}
