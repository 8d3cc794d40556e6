package dev.millrace.forests;

import dev.millrace.Tensor;
import dev.millrace.spi.CustomKernel;
import dev.millrace.spi.CustomOp;
import dev.millrace.spi.KernelContext;
import dev.millrace.spi.OpAttributes;
import dev.millrace.spi.OpLibrary;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The ops of this module, which Millrace finds as a service. */
public final class ForestOps implements OpLibrary {
  /** Where the ops that name their forest, and take no handle, keep it. */
  private static final String CONTAINER = "simple_ml_model_serving";

  private static final String LEAVES = "LEAVES";
  private static final int HANDLE_INPUT = 6;

  /** The resource behind a handle. It is created empty, and a model's initializer fills it. */
  private static final class ForestResource {
    private volatile @Nullable Forest forest;
  }

  /** Creates the library. */
  public ForestOps() {}

  @Override
  public List<CustomOp> ops() {
    return List.of(
        CustomOp.named("SimpleMLCreateModelResource")
            .output("model_handle: resource")
            .attr("container: string = ''")
            .attr("shared_name: string = ''")
            .stateful()
            .readOnly()
            .shapes(_ -> List.of(Shape.scalar()))
            .kernels(ForestOps::create),
        CustomOp.named("SimpleMLLoadModelFromPath")
            .input("path: string")
            .attr("model_identifier: string")
            .readsFiles()
            .kernels(ForestOps::loadByName),
        CustomOp.named("SimpleMLLoadModelFromPathWithHandle")
            .input("model_handle: resource")
            .input("path: string")
            .attr("output_types: list(string) = []")
            .attr("file_prefix: string = ''")
            .attr("allow_slow_inference: bool = true")
            .readsFiles()
            .kernels(ForestOps::loadByHandle),
        predictions(inference("SimpleMLInferenceOp").attr("model_identifier: string"))
            .kernels(node -> {
              Tensor handle = named(node);
              return predict(node, _ -> handle);
            }),
        predictions(inference("SimpleMLInferenceOpWithHandle").input("model_handle: resource"))
            .kernels(node -> predict(node, call -> call.input(HANDLE_INPUT))),
        inference("SimpleMLInferenceLeafIndexOpWithHandle")
            .input("model_handle: resource")
            .output("leaves: int32")
            .shapes(_ -> List.of(Shape.of(-1, -1)))
            .kernels(node ->
                call -> List.of(forest(node, call.input(HANDLE_INPUT)).leaves(call, node))));
  }

  private static CustomOp.Builder inference(String name) {
    return CustomOp.named(name)
        .input("numerical_features: float32")
        .input("boolean_features: float32")
        .input("categorical_int_features: int32")
        .input("categorical_set_int_features_values: int32")
        .input("categorical_set_int_features_row_splits_dim_1: int64")
        .input("categorical_set_int_features_row_splits_dim_2: int64")
        .rowWise(3)
        .stateful()
        .readOnly();
  }

  private static CustomOp.Builder predictions(CustomOp.Builder op) {
    return op.output("dense_predictions: float32")
        .output("dense_col_representation: string")
        .attr("dense_output_dim: int >= 1")
        .shapes(call -> {
          int width = call.attrs().getInt("dense_output_dim");
          return List.of(Shape.of(Batch.rowsOf(call.inputs()), width), Shape.of(width));
        });
  }

  private static CustomKernel create(KernelContext node) {
    String name = node.attrs().getString("shared_name");
    Tensor handle =
        node.handle(node.attrs().getString("container"), name.isEmpty() ? node.nodeName() : name);
    return _ -> {
      var _ = node.resource(handle, ForestResource.class, ForestResource::new);
      return List.of(handle);
    };
  }

  private static Tensor named(KernelContext node) {
    return node.handle(CONTAINER, node.attrs().getString("model_identifier"));
  }

  private static CustomKernel loadByName(KernelContext node) {
    return call -> {
      var resource = node.resource(named(node), ForestResource.class, ForestResource::new);
      if (resource.forest == null) {
        resource.forest =
            ForestReader.read(files(node, call.input(0), ""), false, call.cancellation());
      }
      return List.of();
    };
  }

  private static CustomKernel loadByHandle(KernelContext node) {
    OpAttributes attrs = node.attrs();
    List<String> types = attrs.getStrings("output_types");
    if (!types.stream().allMatch(LEAVES::equals)) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "The output types are %s, but only %s is known.", types, LEAVES);
    }
    return call -> {
      ForestFiles files = files(node, call.input(1), attrs.getString("file_prefix"));
      node.resource(call.input(0), ForestResource.class).forest =
          ForestReader.read(files, !types.isEmpty(), call.cancellation());
      return List.of();
    };
  }

  private static ForestFiles files(KernelContext node, Tensor path, String prefix) {
    String[] names = path.toTextArray();
    if (names.length != 1) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "A forest has one folder, but %d were given.", names.length);
    }
    String folder = names[0].isEmpty() || names[0].endsWith("/") ? names[0] : names[0] + "/";
    return new ForestFiles(name -> node.readable(folder + prefix + name));
  }

  private static CustomKernel predict(
      KernelContext node, Function<CustomKernel.Call, Tensor> handle) {
    int width = node.attrs().getInt("dense_output_dim");
    return call -> {
      Forest forest = forest(node, handle.apply(call));
      if (forest.width() != width) {
        throw StatusCode.INVALID_ARGUMENT.error(
            "'dense_output_dim' is %d, but the forest gives %d values for a row.",
            width, forest.width());
      }
      return List.of(forest.predict(call, node), forest.columnNames());
    };
  }

  private static Forest forest(KernelContext node, Tensor handle) {
    Forest forest = node.resource(handle, ForestResource.class).forest;
    if (forest == null) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "The forest has not been loaded. Run the graph's initializer first.");
    }
    return forest;
  }
}
