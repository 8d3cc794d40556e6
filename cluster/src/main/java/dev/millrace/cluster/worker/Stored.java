package dev.millrace.cluster.worker;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.HostTensor;
import dev.millrace.proto.cluster.RemoteTensorHandle;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/** What a handle stands for on a task. */
public sealed interface Stored {
  /** Names an output of an op, on whichever task holds it. */
  record Id(long op, int output) {
    public static Id of(RemoteTensorHandle handle) {
      return new Id(handle.getOpId(), handle.getOutputNum());
    }
  }

  /** A value on one of this task's devices. A resource handle may still be another task's. */
  record Local(HostTensor value, String device) implements Stored {}

  /** A value that another task holds. Its shape may be unknown. */
  record Remote(Id id, String device, DType dtype, Shape shape) implements Stored {
    public RemoteTensorHandle toProto() {
      return RemoteTensorHandle.newBuilder()
          .setOpId(id.op)
          .setOutputNum(id.output)
          .setDevice(device)
          .setOpDevice(device)
          .setDtypeValue(dtype.number())
          .build();
    }
  }

  /** A value with a component on each of several devices, which only a function can take. */
  record Packed(List<Stored> components) implements Stored {}

  /** Returns the components of a packed value, and any other alone. */
  default List<Stored> components() {
    return List.of(this);
  }

  /** Returns the device where nodes that use the value as a resource must run. */
  default String location() {
    return switch (this) {
      case Local(HostTensor value, String device) ->
          value.dtype() == DType.RESOURCE && value.size() > 0 ? value.asHandle().device() : device;
      case Remote remote -> remote.device;
      case Packed _ -> throw invalid("A packed tensor cannot be a component of another.");
    };
  }
}
