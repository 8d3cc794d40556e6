package dev.millrace.kernel.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceStore;
import dev.millrace.testing.Graphs;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VariableOpsTest {
  private final Ops ops = Ops.withThreads(2);

  private HostTensor handle(String name) {
    return ops.call(
            "VarHandleOp",
            Attributes.of(
                Map.of("dtype", DType.INT32, "shape", Shape.unknown(), "shared_name", name)))[0];
  }

  private void run(String op, HostTensor... inputs) {
    ops.call(op, Attributes.NONE, inputs);
  }

  private HostTensor variable(HostTensor value) {
    HostTensor handle = handle(ResourceStore.ANONYMOUS);
    run("AssignVariableOp", handle, value);
    return handle;
  }

  private HostTensor read(HostTensor handle) {
    return ops.call("ReadVariableOp", Attributes.of("dtype", DType.INT32), handle)[0];
  }

  private static void assertFails(StatusCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(MillraceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  @Test
  void onlyTheAnonymousNameMakesANewVariable() {
    run("AssignVariableOp", handle(""), HostTensor.scalar(1));
    assertThat(read(handle("")).asInt()).isEqualTo(1);
    variable(HostTensor.scalar(2));
    assertFails(StatusCode.FAILED_PRECONDITION, () -> read(handle(ResourceStore.ANONYMOUS)));
  }

  @Test
  void aRefusedUpdateChangesNothing() {
    HostTensor handle = variable(HostTensor.vector(8, 9));
    HostTensor both = HostTensor.vector(0, 1);
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        () -> run("AssignAddVariableOp", handle, HostTensor.vector(1)));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        () -> run("AssignVariableOp", handle, HostTensor.vector(1f, 2f)));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        () -> run("ResourceScatterAdd", handle, HostTensor.vector(0, 2), HostTensor.scalar(1)));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        () -> run("ResourceScatterDiv", handle, both, HostTensor.vector(2, 0)));
    assertThat(read(handle).toInts()).containsExactly(8, 9);
  }

  @Test
  void concurrentIncrementsLoseNothingAndSpareEarlierReads() {
    HostTensor handle = variable(HostTensor.vector(0, 0));
    HostTensor before = read(handle);
    IntStream.range(0, 200)
        .parallel()
        .forEach(_ -> run("AssignAddVariableOp", handle, HostTensor.vector(1, 2)));
    assertThat(read(handle).toInts()).containsExactly(200, 400);
    assertThat(before.toInts()).containsExactly(0, 0);
  }

  @Test
  void destroyingTwiceFailsOnlyOnRequest() {
    HostTensor handle = variable(HostTensor.scalar(1));
    Attributes strict = Attributes.of("ignore_lookup_error", false);
    ops.call("DestroyResourceOp", strict, handle);
    assertFails(StatusCode.FAILED_PRECONDITION, () -> read(handle));
    run("DestroyResourceOp", handle);
    assertFails(StatusCode.NOT_FOUND, () -> ops.call("DestroyResourceOp", strict, handle));
  }

  @Test
  void aCounterStopsAtItsLimit() {
    HostTensor handle = variable(HostTensor.scalar(4));
    Attributes attrs = Attributes.of("limit", 5).with("T", DType.INT32);
    assertThat(ops.call("ResourceCountUpTo", attrs, handle)[0].asInt()).isEqualTo(4);
    assertFails(StatusCode.OUT_OF_RANGE, () -> ops.call("ResourceCountUpTo", attrs, handle));
  }

  @Test
  void referenceOpsPassTheirVariableOn() {
    var graph = new Graphs();
    Output variable =
        graph.op(
            "TemporaryVariable", Attributes.of("dtype", DType.INT32).with("shape", Shape.of(3)));
    Output assigned = graph.op("Assign", variable, graph.feed(HostTensor.vector(1, 2, 3)));
    Output scaled =
        graph.op(
            "ScatterMul",
            assigned,
            graph.feed(HostTensor.vector(2, 2)),
            graph.feed(HostTensor.scalar(10)));
    Output value = graph.op("DestroyTemporaryVariable", Attributes.of("var_name", ""), scaled);
    assertThat(graph.run(value)[0].toInts()).containsExactly(1, 2, 300);
  }
}
