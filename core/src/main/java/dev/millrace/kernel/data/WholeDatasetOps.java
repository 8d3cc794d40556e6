package dev.millrace.kernel.data;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.proto.GraphDef;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.List;

/** Ops that describe a dataset, or make something of all its elements. */
public final class WholeDatasetOps {
  private WholeDatasetOps() {}

  static void register(Kernels kernels) {
    for (String op : List.of("DatasetToGraph", "DatasetToGraphV2")) {
      kernels.addPlain(
          op,
          ShapeRule.SCALAR,
          call -> setBytes(call, DatasetExport.toGraph(dataset(call)).toByteArray()));
    }
    DatasetOps.add(kernels, WholeDatasetOps::fromGraph, "DatasetFromGraph");
    for (String op : List.of("DatasetCardinality", "ExperimentalDatasetCardinality")) {
      kernels.addPlain(
          op, ShapeRule.SCALAR, call -> call.output(0).longs()[0] = dataset(call).cardinality());
    }
    kernels.addPlain(
        "DatasetFingerprint",
        ShapeRule.SCALAR,
        call -> call.output(0).longs()[0] = DatasetExport.fingerprint(dataset(call)));
  }

  /** The rule of an op whose outputs are the components of an element. */
  public static void elementRule(ShapeContext shapes) {
    List<Shape> declared = shapes.attrs().getShapes("output_shapes");
    Dimensions.merge(declared.size(), shapes.outputCount(), "The numbers of shapes and types");
    for (int i = 0; i < declared.size(); i++) {
      shapes.setOutput(i, declared.get(i));
    }
  }

  /** Sets a call's outputs to an element, which must have the type that the op declares. */
  public static void setOutputs(KernelCall call, ElementType declared, HostTensor[] element) {
    declared.check(element);
    for (int i = 0; i < element.length; i++) {
      call.setOutput(i, element[i]);
    }
  }

  private static HostDataset dataset(KernelCall call) {
    return call.input(0).asVariant(HostDataset.class);
  }

  private static void setBytes(KernelCall call, byte[] bytes) {
    call.setOutput(0, HostTensor.wrap(DType.STRING, Shape.scalar(), new byte[][] {bytes}));
  }

  private static HostDataset fromGraph(DatasetNode node) {
    try {
      return DatasetImport.fromGraph(
          GraphDef.parseFrom(node.scalar("graph_def").strings()[0]), node.setup());
    } catch (InvalidProtocolBufferException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "The string is not a serialized GraphDef.");
    }
  }
}
