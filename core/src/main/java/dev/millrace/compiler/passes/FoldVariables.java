package dev.millrace.compiler.passes;

import dev.millrace.graph.Aliases;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.host.ResourceHandle;
import dev.millrace.host.ResourceStore;
import dev.millrace.host.Storage;
import dev.millrace.ops.Effects;
import dev.millrace.ops.OpProperty;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns reads of variables that still have their first value, and that this graph cannot change,
 * into constants. The result holds only while those variables stay unchanged.
 *
 * <p>A large table of which only rows are picked stays a variable. Folding would save nothing, and
 * a constant cannot be updated in place, so changing one row would copy them all.
 */
public final class FoldVariables {
  /** Smaller tables are cheap to copy, and their lookups at fixed positions are worth folding. */
  private static final long LARGE_TABLE_BYTES = 4 << 20;

  private final Rewriter graph;
  private final Map<Output, HostVariable> variables = new LinkedHashMap<>();
  private final Set<HostVariable> written = new HashSet<>();
  private final SelfAssignments selfAssignments;

  private FoldVariables(Rewriter graph) {
    this.graph = graph;
    this.selfAssignments = new SelfAssignments(graph.target());
  }

  /** Returns the variables that were folded. */
  public static List<HostVariable> apply(Rewriter graph) {
    var pass = new FoldVariables(graph);
    pass.resolveHandles();
    if (!pass.findWrites()) {
      return List.of();
    }
    List<HostVariable> folded = new ArrayList<>();
    pass.variables.forEach((handle, variable) -> {
      if (!pass.written.contains(variable)) {
        pass.selfAssignments.removeAll(graph, handle);
      }
      if (variable.isUnchanged()
          && !pass.written.contains(variable)
          && !pass.isLargeTable(handle, variable)
          && pass.foldReads(handle, variable)) {
        folded.add(variable);
      }
    });
    return folded;
  }

  private void resolveHandles() {
    for (Node node : graph.plainNodes("VarHandleOp")) {
      if (!node.attrs().getString("shared_name").equals(ResourceStore.ANONYMOUS)) {
        graph.replace(node.output(0), graph.constant(node, handleOf(node)));
      }
    }
    for (Node node : graph.plainNodes("Const", "VariableV2", "Variable")) {
      HostTensor handle = node.is("Const") ? node.attrs().getTensor("value") : handleOf(node);
      HostVariable variable = variableOf(handle);
      if (variable != null) {
        variables.put(node.output(0), variable);
      }
    }
  }

  /** Returns the variable that a tensor is the handle of, or null. */
  public static @Nullable HostVariable variableOf(@Nullable HostTensor tensor) {
    return tensor != null
            && tensor.dtype() == DType.RESOURCE
            && tensor.size() == 1
            && tensor.objects()[0] instanceof ResourceHandle handle
            && handle.peek() instanceof HostVariable variable
        ? variable
        : null;
  }

  private HostTensor handleOf(Node node) {
    return graph.target().evaluate(node, new HostTensor[0])[0];
  }

  /** Notes which variables may be written, and returns false if that could be any of them. */
  private boolean findWrites() {
    for (Node node : graph.computation().graph().nodes()) {
      if (!graph.library().calledBy(node).isEmpty()) {
        if (mayWriteInCallee(graph, node)) {
          return false;
        }
      } else if (mayWrite(node)
          && (graph.hasDeadValues()
              || !(selfAssignments.includes(node) && variables.containsKey(node.input(0))))) {
        for (Output input : node.inputs()) {
          HostVariable variable = variables.get(input);
          if (variable != null) {
            written.add(variable);
          } else if (isHandle(input) && mayBeAnyVariable(input.node())) {
            return false;
          }
        }
      }
    }
    return true;
  }

  /** A handle that no op made here could be an alias of a known variable. */
  private static boolean mayBeAnyVariable(Node producer) {
    return producer.is("_Arg")
        || producer.is("VarHandleOp")
        || producer.is("VariableV2")
        || producer.inputs().stream().anyMatch(FoldVariables::isHandle);
  }

  static boolean mayWriteInCallee(Rewriter graph, Node caller) {
    FunctionLibrary library = graph.library();
    return library.nodesCalledBy(List.of(caller)).stream()
        .anyMatch(node -> library.calledBy(node).isEmpty() && mayWrite(node));
  }

  private static boolean mayWrite(Node node) {
    return Effects.hasLastingEffect(node)
        && !OpProperty.ACCESSES_TABLE.holdsFor(node)
        && node.inputs().stream().anyMatch(FoldVariables::isHandle);
  }

  private static boolean isHandle(Output tensor) {
    return tensor.isRef() || tensor.dtype() == DType.RESOURCE;
  }

  /** An accelerator keeps a constant in its own memory, so there a table is folded all the same. */
  private boolean isLargeTable(Output handle, HostVariable variable) {
    return variable.shape().elementCount() * Storage.bytesPerElement(variable.dtype())
            >= LARGE_TABLE_BYTES
        && handle.consumers().stream()
            .filter(FoldVariables::readsWhole)
            .allMatch(read ->
                Aliases.of(read.output(0)).isOnlyFirstInputOf(OpProperty.READS_FEW_ROWS::holdsFor))
        && graph.target().mayForm("ResourceGather", graph.computation());
  }

  private static boolean readsWhole(Node node) {
    return node.is("ReadVariableOp") || node.is("_ReadReference");
  }

  private boolean foldReads(Output handle, HostVariable variable) {
    HostTensor value = null;
    for (Node reader : handle.consumers()) {
      boolean isGather = reader.is("ResourceGather");
      if ((isGather || readsWhole(reader)) && reader.output(0).dtype() == variable.dtype()) {
        value = value == null ? variable.freeze() : value;
        Output replacement = graph.constant(reader, value);
        if (isGather) {
          int batchDims = reader.attrs().getInt("batch_dims");
          if (batchDims < 0) {
            graph.removeIfUnused(replacement.node());
            continue;
          }
          Output axis = graph.constant(reader, HostTensor.scalar(batchDims));
          replacement =
              graph.add(
                  reader,
                  "GatherV2",
                  Attributes.of("batch_dims", batchDims),
                  replacement,
                  reader.input(1),
                  axis);
        }
        reader.controls().forEach(replacement.node()::addControl);
        if (isGather && !graph.hasDeadValues()) {
          // What waited for the read must not come to wait for, and so pin, the gather.
          Node done = graph.add(reader, "NoOp", Attributes.NONE, List.of());
          reader.controls().forEach(done::addControl);
          graph.moveControlled(reader, done);
          graph.removeIfUnused(done);
        }
        graph.replace(reader.output(0), replacement);
      }
    }
    return value != null;
  }
}
