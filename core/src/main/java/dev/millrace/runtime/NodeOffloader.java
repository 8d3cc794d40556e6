package dev.millrace.runtime;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.StandardOps;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Offloader;
import dev.millrace.kernel.OpKernel;
import dev.millrace.kernel.Operands;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs ops on the accelerators of a node's site, as part of that node's step. */
record NodeOffloader(NodeSetup owner) implements Offloader {
  @Override
  public boolean holds(HostTensor value) {
    for (AttachedDevice device : owner.site().accelerators()) {
      if (device.holds(value)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public @Nullable PureOp prepare(String op, Attributes attrs, List<Input> inputs) {
    OpKernel definition = Objects.requireNonNull(owner.scope().engine().kernels().find(op), op);
    var graph = new Dataflow();
    List<Output> sources = new ArrayList<>();
    for (Input input : inputs) {
      sources.add(source(graph, input, sources.size()));
    }
    String name = graph.uniqueName(owner.nodeName());
    Node node = graph.addOp(name, definition.signature(), attrs, sources, "");
    var setup = new NodeSetup(owner.scope(), node, owner.site());
    Placement placement = Placement.offer(setup, definition, false);
    return placement == null
        ? null
        : new Prepared(
            placement, new RuntimeShapes(definition.rule(), setup), node.outputs().size());
  }

  private static Output source(Dataflow graph, Input input, int index) {
    HostTensor constant = input.constant();
    if (constant == null) {
      return Computation.addArgument(graph, "input", input.dtype(), index);
    }
    Attributes attrs = Attributes.of("value", constant).with("dtype", input.dtype());
    return graph
        .addOp(graph.uniqueName("constant"), StandardOps.get("Const"), attrs, List.of(), "")
        .output(0);
  }

  private record Prepared(Placement placement, RuntimeShapes shapes, int outputCount)
      implements PureOp {
    @Override
    public HostTensor[] run(KernelCall caller, HostTensor... inputs) {
      var frame = (Frame) caller;
      var call = new Call(frame, inputs, outputCount);
      call.shapes = shapes.of(call);
      frame.setAccelerator(placement.device);
      placement.kernel.run(call);
      return call.outputs;
    }
  }

  private static final class Call implements Operands {
    private final Frame frame;
    private final HostTensor[] inputs;
    private final HostTensor[] outputs;
    private Shape[] shapes = {};

    Call(Frame frame, HostTensor[] inputs, int outputCount) {
      this.frame = frame;
      this.inputs = inputs;
      this.outputs = new HostTensor[outputCount];
    }

    @Override
    public int inputCount() {
      return inputs.length;
    }

    @Override
    public int outputCount() {
      return outputs.length;
    }

    @Override
    public HostTensor input(int index) {
      return inputs[index];
    }

    @Override
    public Shape outputShape(int index) {
      return shapes[index];
    }

    @Override
    public boolean isNeeded(int index) {
      return true;
    }

    @Override
    public void setOutput(int index, HostTensor value) {
      frame.holdDuringStep(value);
      outputs[index] = value;
    }
  }
}
