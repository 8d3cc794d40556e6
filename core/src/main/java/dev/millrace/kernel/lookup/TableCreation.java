package dev.millrace.kernel.lookup;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import dev.millrace.host.ResourceStore;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.lookup.LookupTable.Schema;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** The ops that give the handle of a table, creating it if there is none. */
final class TableCreation {
  private TableCreation() {}

  private interface Creator {
    LookupTable create(Schema schema, Attributes attrs, KernelCall call);
  }

  static void register(Kernels kernels) {
    add(kernels, "HashTable", (schema, _, _) -> new ImmutableTable(schema));
    add(kernels, "MutableHashTable", (schema, _, _) -> new MutableTable(schema));
    add(kernels, "MutableHashTableOfTensors", (schema, _, _) -> new MutableTable(schema));
    add(kernels, "MutableDenseHashTable", TableCreation::bucketTable);
  }

  private static void add(Kernels kernels, String kind, Creator creator) {
    for (String op : List.of(kind, kind + "V2", "Anonymous" + kind)) {
      kernels
          .add(op, ShapeRule.SCALAR, setup -> prepare(setup, creator))
          .only("key_dtype", type -> Set.of(DType.INT32, DType.INT64, DType.STRING).contains(type));
    }
  }

  private static LookupTable bucketTable(Schema schema, Attributes attrs, KernelCall call) {
    require(
        call.inputCount() == 2, "MutableDenseHashTable has no deleted key. Use its version V2.");
    return new BucketTable(
        schema,
        call.input(0),
        call.input(1),
        attrs.getLong("initial_num_buckets"),
        attrs.getFloat("max_load_factor"));
  }

  private static Kernel prepare(KernelSetup setup, Creator creator) {
    Attributes attrs = setup.attrs();
    Shape valueShape = attrs.has("value_shape") ? attrs.getShape("value_shape") : Shape.scalar();
    require(valueShape.isKnown(), "The value shape must be known, but is %s.", valueShape);
    DType keyType = attrs.getType("key_dtype");
    DType valueType = attrs.getType("value_dtype");
    Supplier<ResourceHandle> handles = handles(setup);
    return call -> {
      Shape keyShape = call.inputCount() > 0 ? call.input(0).shape() : Shape.scalar();
      var wanted = new Schema(keyType, keyShape, valueType, valueShape);
      ResourceHandle handle = handles.get();
      Schema found =
          handle.getOrCreate(LookupTable.class, () -> creator.create(wanted, attrs, call)).schema;
      if (found.keyType() != keyType || found.valueType() != valueType) {
        throw invalid(
            "The table '%s' maps %s to %s, not %s to %s.",
            handle.name(), found.keyType(), found.valueType(), keyType, valueType);
      }
      call.setOutput(0, HostTensor.scalar(handle));
    };
  }

  private static Supplier<ResourceHandle> handles(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    ResourceStore store = setup.resources();
    String node = setup.nodeName();
    if (!attrs.has("shared_name")) {
      return () -> store.anonymous(node);
    }
    String shared = attrs.getString("shared_name");
    ResourceHandle handle =
        shared.isEmpty() && !attrs.getBoolean("use_node_name_sharing")
            ? setup.state(ResourceHandle.class, () -> store.anonymous(node))
            : store.named(attrs.getString("container"), shared.isEmpty() ? node : shared);
    return () -> handle;
  }
}
