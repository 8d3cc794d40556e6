package dev.millrace.cluster.client;

import dev.millrace.cluster.worker.Stored;
import dev.millrace.host.HostTensor;
import dev.millrace.types.StatusCode;
import java.util.List;

/** What a tensor turns out to be, once its op has run. */
sealed interface Value {
  /** A value in the client's memory. */
  record Local(HostTensor value, String device) implements Value {}

  /** A value on a worker; {@code replicas} includes the original. */
  record Remote(Replicas.Handle original, Replicas replicas) implements Value {
    static Remote of(Member member, Stored.Remote stored, RemoteMemory memory) {
      var replicas = new Replicas(memory);
      return new Remote(replicas.add(member, stored), replicas);
    }
  }

  /** One value on each of several devices. */
  record Packed(List<Value> components) implements Value {}

  /** Returns it as a function's argument. A worker that has been replaced is refused. */
  default Stored stored() {
    return switch (this) {
      case Local(HostTensor value, String device) -> new Stored.Local(value, device);
      case Remote(Replicas.Handle original, _) -> {
        original.member().checkCurrent(StatusCode.INVALID_ARGUMENT);
        yield original.stored();
      }
      case Packed(List<Value> components) ->
          new Stored.Packed(components.stream().map(Value::stored).toList());
    };
  }
}
