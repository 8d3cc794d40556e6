package dev.millrace.accelerator.plugin;

import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.accelerator.plugin.KernelDefinition.Constraint;
import dev.millrace.graph.SignatureProtos;
import dev.millrace.graph.StandardOps;
import dev.millrace.proto.DataType;
import dev.millrace.proto.OpDef;
import dev.millrace.proto.OpList;
import dev.millrace.proto.TensorProto;
import dev.millrace.shaded.protobuf.UnknownFieldSet;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Calls the C functions that exchange serialized messages, as a plugin would. */
class ListingTest {
  private Probe probe;

  @BeforeEach
  void load() {
    probe = Probe.ops("");
    probe.load();
  }

  @AfterEach
  void close() {
    if (probe != null) {
      probe.close();
    }
  }

  private static long call(String function, long... arguments) {
    return Status.call(function, HostLibrary.function(function), arguments);
  }

  private static long callWithName(String function, String name) {
    try (var arena = Arena.ofConfined()) {
      return call(function, arena.allocateFrom(name).address());
    }
  }

  private static byte[] take(long buffer) {
    long[] dataAndLength = Native.longs(buffer, 2);
    byte[] bytes = Native.memory(dataAndLength[0], dataAndLength[1]).toArray(JAVA_BYTE);
    call("TF_DeleteBuffer", buffer);
    return bytes;
  }

  private static List<KernelDefinition> kernels(long buffer) throws IOException {
    var blank = new KernelDefinition(0, 0, 0, false);
    return UnknownFieldSet.parseFrom(take(buffer)).getField(1).getLengthDelimitedList().stream()
        .map(message -> KernelProtos.redefine(blank, message.toByteArray()))
        .toList();
  }

  @Test
  void theOpsAreTensorFlowsAndThePlugins() throws IOException {
    List<OpDef> ops = OpList.parseFrom(take(call("TF_GetAllOpList"))).getOpList();
    assertThat(ops)
        .extracting(OpDef::getName)
        .hasSize(StandardOps.names().size() + 5)
        .contains("MatMul", "ProbeRowSums", "_ProbeFused")
        .doesNotContain("ProbeAbandoned");
    assertThat(ops)
        .filteredOn(op -> Set.of("AddN", "Assign", "Conv2D", "If").contains(op.getName()))
        .hasSize(4)
        .allMatch(op -> SignatureProtos.decode(op).equals(StandardOps.get(op.getName())));
    assertThat(ops)
        .filteredOn(OpDef::hasDeprecation)
        .singleElement()
        .matches(
            op -> op.getIsCommutative() && op.getIsAggregate() && op.getAllowsUninitializedInput());
  }

  @Test
  void anOpIsStatefulIfItSaysSoOrTakesAResource() {
    assertThat(List.of("ProbeCount", "ProbeDeclarations", "RandomUniform", "ProbeRowSums", "Neg"))
        .map(op -> (int) callWithName("TF_OpIsStateful", op))
        .containsExactly(1, 1, 1, 0, 0);
    assertFails(StatusCode.NOT_FOUND, "'Acme'", () -> callWithName("TF_OpIsStateful", "Acme"));
  }

  @Test
  void kernelsAreListedAsTheyWereRegistered() throws IOException {
    assertThat(kernels(call("TF_GetAllRegisteredKernels")))
        .extracting(kernel -> kernel.op + " " + kernel.deviceType)
        .containsExactly("ProbeRowSums CPU", "ProbeRowSums PROBE", "ProbeCount CPU");
    var found = kernels(callWithName("TF_GetRegisteredKernelsForOp", "ProbeRowSums"));
    assertThat(found).hasSize(2);
    assertThat(found.getFirst().constraints).containsExactly(new Constraint("T", Set.of(1)));
    assertThat(found.getLast().hostArguments).containsExactlyInAnyOrder("x", "y");
    assertThat(found.getLast().priority).isEqualTo(3);
    assertThat(kernels(callWithName("TF_GetRegisteredKernelsForOp", "Acme"))).isEmpty();
  }

  @Test
  void aTensorIsReadFromItsMessage() {
    long tensor = TensorFunctions.give(PluginTensor.onHost(DType.FLOAT32, Shape.of(3)));
    var seven = TensorProto.newBuilder().setDtype(DataType.DT_INT32).addIntVal(7).build();
    long message = HostLibrary.newBuffer(seven.toByteArray());
    long damaged = HostLibrary.newBuffer(new byte[] {-1});
    call("TF_TensorFromProto", message, tensor);
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "cannot be parsed",
        () -> call("TF_TensorFromProto", damaged, tensor));
    PluginTensor read = TensorFunctions.get(tensor);
    assertThat(read.dtype()).isEqualTo(DType.INT32);
    assertThat(read.hostBytes().toArray(ValueLayout.JAVA_INT)).containsExactly(7);
    call("TF_DeleteTensor", tensor);
    call("TF_DeleteBuffer", message);
    call("TF_DeleteBuffer", damaged);
  }
}
