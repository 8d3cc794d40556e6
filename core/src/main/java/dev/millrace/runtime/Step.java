package dev.millrace.runtime;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.OpKernel;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One prepared node, and the slots that it reads and writes. */
final class Step implements Instruction {
  private static final HostTensor TOKEN = HostTensor.scalar(true);
  private static final int[] NONE = {};

  /** Once a message is this long, enclosing calls stop adding their names to it. */
  private static final int MAX_LOCATED_MESSAGE = 600;

  /**
   * The ops that respect the reference count of a tensor list, whose elements may be pooled. Any
   * other might copy the list out of its tensor, so the list is kept before that op sees it.
   */
  private static final Set<String> COUNTS_LISTS =
      Set.of(
          "TensorListGetItem",
          "TensorListSetItem",
          "TensorListLength",
          "TensorListStack",
          "Identity",
          "While",
          "StatelessWhile",
          "If",
          "StatelessIf");

  /** Where a step's tensors are. Control edges have slots only where values can be dead. */
  static final class Wiring {
    final int[] inputs;
    final int[] outputs;
    final boolean[] isNeeded;
    final boolean[] isResult;
    final Slots releases = new Slots();
    int[] controls = new int[0];
    int token = -1;
    boolean mayBeDead;
    boolean isEager;

    Wiring(int[] inputs, int[] outputs) {
      this.inputs = inputs;
      this.outputs = outputs;
      this.isNeeded = new boolean[outputs.length];
      this.isResult = new boolean[outputs.length];
    }
  }

  final Wiring wiring;
  final DType[] outputTypes;
  final RuntimeShapes shapes;
  private final String name;
  private final String op;
  private final Attributes attrs;
  private final String cpu;
  private final FlowOp flow;
  private final Kernel kernel;
  private final int[] keptInputs;
  private final boolean audits;

  Step(Scope scope, Node node, Wiring wiring) {
    this.wiring = wiring;
    this.outputTypes =
        node.outputs().stream()
            .map(output -> output.isRef() ? DType.RESOURCE : output.dtype())
            .toArray(DType[]::new);
    this.name = node.name();
    this.op = node.op();
    this.attrs = node.attrs();
    this.flow = FlowOp.of(node);
    this.audits = scope.engine().options().audits();
    try {
      OpKernel definition = definition(scope, node);
      var setup = new NodeSetup(scope, node, scope.place(node));
      Placement placement = Placement.offer(setup, definition, wiring.isEager);
      this.cpu = setup.resources().device();
      this.kernel = placement != null ? placement : definition.prepare(setup);
      this.shapes = new RuntimeShapes(definition.rule(), setup);
      this.keptInputs =
          definition.mayKeepInputs(attrs)
              ? IntStream.range(0, wiring.inputs.length).toArray()
              : uncountedLists(node);
    } catch (MillraceException e) {
      throw located(e);
    }
  }

  private static OpKernel definition(Scope scope, Node node) {
    OpKernel definition = scope.engine().kernels().find(node.op());
    if (definition == null) {
      throw StatusCode.UNIMPLEMENTED.error("Millrace has no kernel for this op.");
    }
    String unsupported = definition.unsupported(node.attrs());
    if (unsupported != null) {
      throw invalid("There is no kernel for %s.", unsupported);
    }
    return definition;
  }

  private int[] uncountedLists(Node node) {
    List<DType> types = node.inputTypes();
    if (!types.contains(DType.VARIANT) || COUNTS_LISTS.contains(op)) {
      return NONE;
    }
    return IntStream.range(0, types.size()).filter(i -> types.get(i) == DType.VARIANT).toArray();
  }

  /** Returns the accelerator's kernel, or null if the CPU runs the node. */
  @Nullable Placement placement() {
    return kernel instanceof Placement placement ? placement : null;
  }

  @Override
  public void run(Frame frame) {
    if (!wiring.mayBeDead || isLive(frame)) {
      frame.cancellation().throwIfCancelled();
      try {
        compute(frame);
      } catch (MillraceException e) {
        throw located(e);
      } catch (IndexOutOfBoundsException | NegativeArraySizeException | ArithmeticException e) {
        throw located(
            StatusCode.INTERNAL.error(
                e,
                "The kernel failed on inputs that it should have refused (%s). This is a bug in Millrace.",
                e));
      }
      if (wiring.token >= 0 && !isDeadTransfer(frame)) {
        frame.put(wiring.token, TOKEN);
      }
    }
    wiring.releases.release(frame);
  }

  private boolean isLive(Frame frame) {
    return switch (flow) {
      case TRIGGER, SEND, RECEIVE -> true;
      case MERGE -> frame.firstLive(wiring.inputs) >= 0;
      default -> hasLiveInputs(frame);
    };
  }

  private boolean hasLiveInputs(Frame frame) {
    return frame.allLive(wiring.inputs) && frame.allLive(wiring.controls);
  }

  /** Sends and receives also run on an untaken branch, or their other ends would wait for ever. */
  private boolean isDeadTransfer(Frame frame) {
    return (flow == FlowOp.SEND || flow == FlowOp.RECEIVE) && !hasLiveInputs(frame);
  }

  private void compute(Frame frame) {
    if (flow == FlowOp.MERGE && wiring.mayBeDead) {
      int live = frame.firstLive(wiring.inputs);
      frame.put(wiring.outputs[0], frame.get(wiring.inputs[live]));
      frame.put(wiring.outputs[1], HostTensor.scalar(live));
      return;
    }
    if (flow == FlowOp.SEND && isDeadTransfer(frame)) {
      frame.rendezvous().send(Rendezvous.Key.of(attrs, frame.iteration()), null);
      return;
    }
    StepListener listener = frame.run().listener();
    long start = listener == null ? 0 : System.nanoTime();
    for (int input : keptInputs) {
      frame.keep(wiring.inputs[input]);
    }
    frame.begin(this);
    frame.setOutputShapes(shapes.of(frame));
    kernel.run(frame);
    frame.end();
    for (int i = 0; i < outputTypes.length; i++) {
      if (wiring.isNeeded[i]
          && !frame.isLive(wiring.outputs[i])
          && flow != FlowOp.SWITCH
          && flow != FlowOp.RECEIVE) {
        throw StatusCode.INTERNAL.error("The kernel did not set output %d.", i);
      }
    }
    if (audits) {
      shapes.audit(frame, frame.values(wiring.outputs), outputTypes);
    }
    if (listener != null) {
      AttachedDevice accelerator = frame.takeAccelerator();
      if (accelerator != null) {
        accelerator.synchronize();
      }
      long end = System.nanoTime();
      listener.onStep(
          new StepListener.Event(
              name,
              op,
              attrs,
              accelerator == null ? cpu : accelerator.name().toString(),
              frame.shapes(wiring.inputs),
              frame.shapes(wiring.outputs),
              start,
              end,
              frame.run().depth()));
    }
  }

  MillraceException located(MillraceException e) {
    if (e.node().isPresent() && e.getMessage().length() > MAX_LOCATED_MESSAGE) {
      return e;
    }
    return name.equals(op) ? e.at(op).withOp(op) : e.atNode(name, op);
  }
}
