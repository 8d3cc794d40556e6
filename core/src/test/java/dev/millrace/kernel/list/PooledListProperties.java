package dev.millrace.kernel.list;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Graphs;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Lists of pooled elements, in runs that overwrite each array as soon as it is given back. */
class PooledListProperties {
  private static final int LENGTH = 4;
  private static final Attributes FLOATS = Attributes.of("element_dtype", DType.FLOAT32);

  /** A list in the graph, and the one number in each of its elements. */
  private record Version(Output list, List<Float> values) {}

  @Property(tries = 200, seed = "1", shrinking = ShrinkingMode.OFF)
  void everyVersionKeepsItsElements(@ForAll long seed) {
    var random = new Random(seed);
    var graph = new Graphs();
    Output anyShape = graph.constant(HostTensor.scalar(-1));
    Output rows = graph.feed(HostTensor.of(DType.FLOAT32, Shape.of(LENGTH, 1), 1, 2, 3, 4));
    List<Version> versions = new ArrayList<>();
    versions.add(
        new Version(graph.op("TensorListFromTensor", rows, anyShape), List.of(1f, 2f, 3f, 4f)));
    for (int step = random.nextInt(12); step > 0; step--) {
      Version source = versions.get(random.nextInt(versions.size()));
      Version target = random.nextInt(4) == 0 ? source : versions.getLast();
      int from = random.nextInt(LENGTH);
      int to = random.nextInt(LENGTH);
      Output element =
          graph.op("TensorListGetItem", FLOATS, source.list, index(graph, from), anyShape);
      boolean negates = random.nextBoolean();
      List<Float> values = new ArrayList<>(target.values);
      values.set(to, (negates ? -1 : 1) * source.values.get(from));
      Output list =
          graph.op(
              "TensorListSetItem",
              random.nextInt(5) == 0 ? copied(graph, target.list) : target.list,
              index(graph, to),
              negates ? graph.op("Neg", element) : element);
      versions.add(new Version(list, values));
    }
    Version stacked = versions.get(random.nextInt(versions.size()));
    Version fetched = versions.getLast();

    HostTensor[] results =
        graph.run(graph.op("TensorListStack", FLOATS, stacked.list, anyShape), fetched.list);

    for (int i = 0; i < LENGTH; i++) {
      assertThat(results[0].floats()[i]).isEqualTo(stacked.values.get(i));
      assertThat(results[1].asVariant(TensorList.class).get(i))
          .extracting(HostTensor::toFloats)
          .isEqualTo(new float[] {fetched.values.get(i)});
    }
  }

  private static Output index(Graphs graph, int index) {
    return graph.feed(HostTensor.scalar(index));
  }

  /** Takes a list through kernels that copy it from one tensor to another. */
  private static Output copied(Graphs graph, Output list) {
    return graph.op("Unpack", Attributes.of("num", 2), graph.op("Pack", list, list));
  }
}
