package dev.millrace;

import static dev.millrace.ImportBuilderTest.graphDef;
import static dev.millrace.ImportBuilderTest.negation;
import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.DEADLINE_EXCEEDED;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.OUT_OF_RANGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class SessionTest {
  private final Graph graph = new Graph();
  private final Session session = new Session(graph);
  private final Tensor x = graph.placeholder("x", FLOAT32, Shape.scalar());
  private final GraphNode counter =
      graph
          .newNode("VariableV2", "counter")
          .attr("dtype", FLOAT32)
          .attr("shape", Shape.scalar())
          .finish();
  private final GraphNode reset =
      graph.newNode("Assign", "reset").input(counter, 0).input(tensor(0f)).finish();
  private final GraphNode count =
      graph
          .newNode("AssignAdd", "count")
          .input(counter, 0)
          .input(tensor(1f))
          .attr("use_locking", true)
          .finish();

  @AfterEach
  void closeSession() {
    session.close();
  }

  private Tensor node(String op, String name, Tensor... inputs) {
    NodeBuilder node = graph.newNode(op, name);
    Arrays.stream(inputs).forEach(node::input);
    return node.finish().output(0);
  }

  /**
   * Adds a queue, the node {@code put}, and the node {@code take}, which waits while it is empty.
   */
  private void addQueue(String name) {
    Tensor queue =
        graph
            .newNode("FIFOQueueV2", name)
            .attr("component_types", List.of(FLOAT32))
            .finish()
            .output(0);
    graph
        .newNode("QueueEnqueueV2", name + "/put")
        .input(queue)
        .inputList(List.of(tensor(7f)))
        .finish();
    graph
        .newNode("QueueDequeueV2", name + "/take")
        .input(queue)
        .attr("component_types", List.of(FLOAT32))
        .finish();
  }

  @Test
  @DisplayName("GRA-15 only needed nodes run, each once, and a feed cuts off its producer")
  void pruning() {
    Tensor read =
        graph.newNode("Identity", "read").input(counter, 0).after(count).finish().output(0);
    Tensor sum = node("AddV2", "sum", read, read);
    session.run("reset");
    assertThat(session.newRun().target(count).fetch(sum).toFloat()).isEqualTo(2f);
    assertThat(session.feed(read, tensor(10f)).fetch(sum).toFloat()).isEqualTo(20f);
    assertThat(session.fetch("counter").toFloat()).isEqualTo(1f);
    assertThat(session.feed("count/Const", tensor(5f)).fetch("count").toFloat()).isEqualTo(6f);
  }

  @Test
  @DisplayName("GRA-16 a request that cannot be met is refused")
  void badRequests() {
    Tensor y = node("Neg", "y", x);
    assertFails(INVALID_ARGUMENT, () -> session.fetch(y)).hasMessageContaining("'x'");
    assertFails(INVALID_ARGUMENT, () -> session.feed(x, tensor(1)).fetch(y))
        .hasMessageContaining("x:0");
    assertFails(
        INVALID_ARGUMENT, () -> session.feed(x, tensor(1f)).feed("x:0", tensor(1f)).fetch(y));
    assertFails(INVALID_ARGUMENT, () -> session.feed("absent", tensor(1f)).fetch(y));
    assertFails(INVALID_ARGUMENT, () -> session.fetch("absent"));
    assertFails(INVALID_ARGUMENT, () -> session.run("absent"));
    assertFails(INVALID_ARGUMENT, () -> session.fetch(tensor(1f)));
    assertFails(INVALID_ARGUMENT, () -> session.feed(x, tensor(1f)).run());
    assertFails(OUT_OF_RANGE, () -> session.fetch("y:1"));
  }

  @Test
  @DisplayName("GRA-17 a feed may contradict the declared shape")
  void actualShapes() {
    assertThat(session.feed(x, tensor(1f, 2f, 3f)).fetch(node("Shape", "shape", x)).toIntArray())
        .containsExactly(3);
  }

  @Test
  @DisplayName("GRA-18 a fed tensor can be fetched")
  void fedAndFetched() {
    assertThat(session.feed(x, tensor(4f)).fetchAll("x", "x:0"))
        .extracting(Tensor::toFloat)
        .containsExactly(4f, 4f);
  }

  @Test
  @DisplayName("GRA-19 later nodes are seen, and variables keep their values")
  void growing() {
    session.run("reset");
    session.run("count");
    assertThat(session.fetch(node("Neg", "later", counter.output(0))).toFloat()).isEqualTo(-1f);
  }

  @Test
  @DisplayName("GRA-20 an extension that fails adds nothing")
  void extending() {
    assertFails(
        INVALID_ARGUMENT,
        () -> session.extend(graphDef(negation("b", "input: 'x'") + negation("x", "input: 'b'"))));
    assertFails(INVALID_ARGUMENT, () -> session.feed(x, tensor(1f)).fetch("b"));
    session.extend(graphDef(negation("b", "input: 'x'")));
    assertThat(session.feed(x, tensor(1f)).fetch("b").toFloat()).isEqualTo(-1f);
  }

  @Test
  @DisplayName("GRA-21 a missing device fails only the runs that need it")
  void missingDevices() {
    graph.newNode("Neg", "far").input(tensor(1f)).device("/device:GPU:3").finish();
    assertFails(INVALID_ARGUMENT, () -> session.fetch("far")).hasMessageContaining("GPU:3");
    assertThat(session.fetch("reset").toFloat()).isZero();
    try (Context soft = Context.builder().softPlacement(true).build();
        var lenient = new Session(graph, soft)) {
      assertThat(lenient.fetch("far").toFloat()).isEqualTo(-1f);
    }
    try (Context two = Context.builder().cpuDevices(2).build();
        var strict = new Session(graph, two)) {
      assertFails(INVALID_ARGUMENT, () -> strict.fetch("far"));
      assertThat(strict.fetch("reset").toFloat()).isZero();
    }
  }

  @Test
  @DisplayName("GRA-22 each session has its own variables, and takes concurrent runs")
  void separateState() {
    session.newRun().target(reset).run();
    IntStream.range(0, 200).parallel().forEach(_ -> session.run("count"));
    assertThat(session.fetch("counter").toFloat()).isEqualTo(200f);
    try (var other = new Session(graph)) {
      assertFails(FAILED_PRECONDITION, () -> other.fetch("counter"));
    }
  }

  @Test
  @DisplayName("GRA-23 a failing kernel ends the run with its own code, and earlier effects stay")
  void failingKernels() {
    addQueue("queue");
    graph.newNode("CheckNumerics", "check").input(x).attr("message", "odd").after(count).finish();
    session.run("reset");
    assertFails(
            INVALID_ARGUMENT,
            () -> session.feed(x, tensor(Float.NaN)).fetchAll("queue/take", "check"))
        .hasMessageContaining("'check'");
    assertThat(session.fetch("counter").toFloat()).isEqualTo(1f);
  }

  @Test
  @DisplayName("GRA-24 a timeout releases a blocked kernel")
  void timeouts() {
    addQueue("queue");
    assertFails(
        DEADLINE_EXCEEDED,
        () -> session.newRun().timeout(Duration.ofMillis(20)).fetch("queue/take"));
    session.run("queue/put");
    assertThat(session.newRun().timeout(Duration.ofDays(1)).fetch("queue/take").toFloat())
        .isEqualTo(7f);
    var scope = new Cancellation();
    scope.cancel();
    assertFails(CANCELLED, () -> session.newRun().cancellation(scope).fetch("queue/take"));
  }

  @Test
  @DisplayName("GRA-25 closing cancels runs in progress and later ones")
  void closing() {
    addQueue("started");
    addQueue("never");
    CompletableFuture<?> blocked =
        CompletableFuture.runAsync(
            () -> assertFails(CANCELLED, () -> session.run("started/put", "never/take")),
            Thread::startVirtualThread);
    Tensor fetched = session.fetch("started/take");
    session.close();
    blocked.join();
    session.close();
    assertFails(CANCELLED, () -> session.run("reset"));
    assertThat(fetched.toFloat()).isEqualTo(7f);
  }

  @Test
  @DisplayName("GRA-26 a partial run reuses what its earlier calls computed")
  void partialRuns() {
    Tensor y = graph.placeholder("y", FLOAT32, Shape.scalar());
    Tensor shared = node("Mul", "shared", x, count.output(0));
    node("Neg", "first", shared);
    graph
        .newNode("AddN", "second")
        .inputList(List.of(shared, y, count.output(0)))
        .after(count)
        .finish();
    graph.newNode("AssignAdd", "last").input(counter, 0).input(graph.tensor("second")).finish();
    session.run("reset");
    PartialRun run =
        session.startPartialRun(
            List.of("x", "y"), List.of("first", "second", "shared"), List.of("last"));
    assertThat(run.advance(Map.of("x", tensor(3f)), "first").getFirst().toFloat()).isEqualTo(-3f);
    assertThat(run.advance(Map.of("y", tensor(10f)), "second", "shared"))
        .extracting(Tensor::toFloat)
        .containsExactly(14f, 3f);
    assertThat(session.fetch("counter").toFloat()).isEqualTo(15f);
  }

  @Test
  @DisplayName("GRA-26 a dataflow branch may span two calls")
  void partialRunsThroughBranches() {
    Tensor y = graph.placeholder("y", FLOAT32, Shape.scalar());
    GraphNode fork = graph.newNode("Switch", "fork").input(x).input(tensor(true)).finish();
    graph.newNode("Merge", "first").inputList(fork.outputs()).finish();
    graph
        .newNode("Merge", "second")
        .inputList(List.of(fork.output(0), node("Mul", "scaled", fork.output(1), y)))
        .finish();
    PartialRun run =
        session.startPartialRun(List.of("x", "y"), List.of("first", "second"), List.of());
    assertThat(run.advance(Map.of("x", tensor(3f)), "first").getFirst().toFloat()).isEqualTo(3f);
    assertThat(run.advance(Map.of("y", tensor(2f)), "second").getFirst().toFloat()).isEqualTo(6f);
  }

  @Test
  @DisplayName("GRA-27 a partial run survives the calls that it refuses")
  void partialRunRefusals() {
    node(
        "AddV2",
        "second",
        node("Neg", "first", x),
        graph.placeholder("y", FLOAT32, Shape.scalar()));
    PartialRun run =
        session.startPartialRun(List.of("x", "y"), List.of("first", "second"), List.of());
    Map<String, Tensor> feedX = Map.of("x", tensor(1f));
    assertFails(INVALID_ARGUMENT, () -> run.advance(Map.of("counter", tensor(1f))));
    assertFails(INVALID_ARGUMENT, () -> run.advance(feedX, "counter"));
    assertFails(INVALID_ARGUMENT, () -> run.advance(feedX, "second")).hasMessageContaining("y:0");
    run.advance(feedX, "first");
    assertFails(INVALID_ARGUMENT, () -> run.advance(feedX));
    assertFails(INVALID_ARGUMENT, () -> run.advance(Map.of(), "first"));
    run.advance(Map.of("y", tensor(5f)));
    assertThat(run.advance(Map.of(), "second").getFirst().toFloat()).isEqualTo(4f);
    assertFails(INVALID_ARGUMENT, () -> run.advance(Map.of()));
  }

  @Test
  @DisplayName("GRA-28 the branch not taken is dead")
  void deadValues() {
    GraphNode fork =
        graph
            .newNode("Switch", "fork")
            .input(tensor(5f))
            .input(graph.placeholder("p", DType.BOOL, Shape.scalar()))
            .finish();
    graph.newNode("AssignAdd", "effect").input(counter, 0).input(fork, 0).finish();
    graph
        .newNode("Merge", "join")
        .inputList(List.of(fork.output(0), node("Neg", "negated", fork.output(1))))
        .finish();
    session.run("reset");
    assertThat(session.feed("p", tensor(true)).target("effect").fetchAll("join:0", "join:1"))
        .extracting(Tensor::toFloat)
        .containsExactly(-5f, 1f);
    assertThat(session.fetch("counter").toFloat()).isZero();
    assertFails(INVALID_ARGUMENT, () -> session.feed("p", tensor(false)).fetch("negated"));
  }
}
