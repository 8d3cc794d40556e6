package dev.millrace.cluster.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.cluster.worker.Stored;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The tensors on workers that hold one value. They are freed together. */
final class Replicas {
  /** One tensor on one worker. */
  record Handle(Member member, Stored.Remote stored) {}

  /** Far above the true cost of a handle, so that the budget bounds their number as well. */
  private static final long BYTES_PER_HANDLE = 16 << 10;

  /** A guess for strings and variants, whose sizes workers do not report. */
  private static final int BYTES_PER_OBJECT = 64;

  private final RemoteMemory memory;
  private final List<Handle> handles = new CopyOnWriteArrayList<>();

  Replicas(RemoteMemory memory) {
    this.memory = memory;
  }

  /** Takes a tensor over. The caller must be keeping the value from being freed. */
  @CanIgnoreReturnValue
  Handle add(Member member, Stored.Remote stored) {
    var handle = new Handle(member, stored);
    handles.add(handle);
    memory.add(cost(stored));
    return handle;
  }

  @Nullable Handle on(Member member) {
    return handles.stream().filter(handle -> handle.member.equals(member)).findFirst().orElse(null);
  }

  void free() {
    for (Handle handle : handles) {
      handle.member.release(handle.stored.id());
      memory.subtract(cost(handle.stored));
    }
    handles.clear();
  }

  private static long cost(Stored.Remote stored) {
    return BYTES_PER_HANDLE + bytes(stored.dtype(), stored.shape());
  }

  static long bytes(DType dtype, Shape shape) {
    long element = dtype.byteSize() > 0 ? dtype.byteSize() : BYTES_PER_OBJECT;
    return shape.isKnown() ? Arrays.stream(shape.toArray()).reduce(element, (a, b) -> a * b) : 0;
  }
}
