package dev.millrace.kernel.lookup;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What it takes to make a table again: an op that creates it, and the contents to import.
 *
 * @param inputs the inputs of that op
 */
public record TableRecipe(
    String op, Attributes attrs, List<HostTensor> inputs, HostTensor keys, HostTensor values) {
  /** Returns the recipe for a table as it is now, or null for a resource of another kind. */
  public static @Nullable TableRecipe of(ResourceHandle handle) {
    if (!(handle.peek() instanceof LookupTable table)) {
      return null;
    }
    Attributes plain =
        Attributes.of("key_dtype", table.schema.keyType())
            .with("value_dtype", table.schema.valueType());
    Attributes shaped = plain.with("value_shape", table.schema.valueShape());
    return switch (table) {
      case ImmutableTable _ -> of(table, "HashTableV2", plain, List.of());
      case MutableTable _ when table.schema.valueShape().rank() == 0 ->
          of(table, "MutableHashTableV2", plain, List.of());
      case MutableTable _ -> of(table, "MutableHashTableOfTensorsV2", shaped, List.of());
      case BucketTable buckets ->
          of(
              table,
              "MutableDenseHashTableV2",
              shaped.with("initial_num_buckets", 4),
              buckets.reservedKeys());
    };
  }

  private static TableRecipe of(
      LookupTable table, String op, Attributes attrs, List<HostTensor> inputs) {
    LookupTable.Pairs contents = table.export();
    return new TableRecipe(op, attrs, inputs, contents.keys(), contents.values());
  }
}
