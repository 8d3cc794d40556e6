package dev.millrace.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Graphs;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import org.junit.jupiter.api.Test;

class LookupShapesTest {
  private static final Attributes LONGS =
      Attributes.of("key_dtype", DType.INT64).with("value_dtype", DType.INT64);

  private static List<String> opsForShapeOfLookup(String op, Attributes attrs, HostTensor absent) {
    var graph = new Graphs();
    Output keys = graph.feed(HostTensor.vector(1L, 2L, 3L));
    Output table = graph.op(op, attrs);
    Output found = graph.op("LookupTableFindV2", table, keys, graph.constant(absent));
    if (absent.rank() == 0) {
      found.node().addControl(graph.node("InitializeTableV2", Attributes.NONE, table, keys, keys));
    }
    return graph.assertOptimizesFaithfully(0, found, graph.op("Shape", found));
  }

  @Test
  void aHashTableGivesTheShapeOfItsKeys() {
    assertThat(opsForShapeOfLookup("HashTableV2", LONGS, HostTensor.scalar(7L)))
        .doesNotContain("Shape");
  }

  @Test
  void aTableOfTensorsDoesNot() {
    Attributes pairs = LONGS.with("value_shape", Shape.of(2));
    assertThat(opsForShapeOfLookup("MutableHashTableOfTensorsV2", pairs, HostTensor.vector(7L, 8L)))
        .contains("Shape");
  }
}
