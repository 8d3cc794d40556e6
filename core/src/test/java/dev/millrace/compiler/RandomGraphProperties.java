package dev.millrace.compiler;

import dev.millrace.graph.Computation;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.runtime.NodeStates;
import dev.millrace.runtime.Program;
import dev.millrace.testing.Graphs;
import dev.millrace.testing.Ops;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Optimized plans against unoptimized ones. For a longer search, raise {@code tries}. */
class RandomGraphProperties {
  private static final double TOLERANCE = 1e-3;
  private static final EngineOptions OPTIMIZING = EngineOptions.defaults().withAudits(true);
  private static final EngineOptions PLAIN = OPTIMIZING.withOptimization(false);

  @Property(tries = 150, seed = "1", shrinking = ShrinkingMode.OFF)
  void passesKeepResults(@ForAll long seed) {
    RandomProgram.Built program = RandomProgram.of(seed, true);
    program.graph().assertOptimizesFaithfully(TOLERANCE, program.fetches().toArray(Output[]::new));
  }

  /** Here variables are folded or updated in place, and results must outlast later runs. */
  @Property(tries = 100, seed = "2", shrinking = ShrinkingMode.OFF)
  void passesKeepResultsOverSeveralRuns(@ForAll long seed) {
    RandomProgram.Built program = RandomProgram.of(seed, false);
    assertClose(threeRuns(program, new Engine(OPTIMIZING)), threeRuns(program, new Engine(PLAIN)));
  }

  @Property(tries = 100, seed = "3", shrinking = ShrinkingMode.OFF)
  void passesKeepResultsForPartlyUnknownShapes(@ForAll long seed) {
    RandomProgram.Built program = RandomProgram.of(seed, true);
    Graphs graph = program.graph();
    var random = new Random(seed);
    List<Shape> shapes =
        Arrays.stream(graph.fedValues()).map(value -> blur(value.shape(), random)).toList();
    var engine = new Engine(PLAIN);
    var pipeline = new Pipeline(engine, graph.library(), true);
    Computation source = graph.computation(program.fetches(), List.of());
    Computation general =
        pipeline.general(source, Collections.nCopies(shapes.size(), null), _ -> {}).computation();
    Computation optimized = pipeline.specialized(general, shapes).computation();
    assertClose(
        List.of(
            engine.program(optimized, graph.library(), new NodeStates()).run(graph.fedValues())),
        List.of(graph.run(new Engine(PLAIN), program.fetches(), List.of())));
  }

  private static Shape blur(Shape shape, Random random) {
    return random.nextInt(8) == 0
        ? Shape.unknown()
        : Shape.of(
            Arrays.stream(shape.toArray())
                .map(size -> random.nextInt(3) == 0 ? Shape.UNKNOWN : size)
                .toArray());
  }

  private static List<HostTensor> threeRuns(RandomProgram.Built built, Engine engine) {
    Graphs graph = built.graph();
    var _ = graph.run(engine, List.of(), List.of(built.initializer()));
    Program program =
        engine.program(
            graph.computation(built.fetches(), List.of()), graph.library(), new NodeStates());
    return Stream.generate(() -> program.run(graph.fedValues()))
        .limit(3)
        .flatMap(Arrays::stream)
        .toList();
  }

  private static void assertClose(List<HostTensor> actual, List<HostTensor> expected) {
    for (int i = 0; i < expected.size(); i++) {
      Ops.assertClose(actual.get(i), expected.get(i), TOLERANCE);
    }
  }
}
