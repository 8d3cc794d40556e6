package dev.millrace.device;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One use of a block of a device's memory, which several threads may share. The block goes back to
 * the pool with its last reference, or when this object is collected.
 */
final class DeviceBlock {
  final ManagedDevice owner;
  final MemoryPool.Lease lease;

  /** The work that fills it. */
  volatile DeviceQueue.Batch origin;

  /** Its elements in the heap, once they have been wanted there. */
  volatile @Nullable Object array;

  /** Its elements, if a variable has them. A variable's value must outlast the device. */
  volatile @Nullable DeviceValue ofVariable;

  private final AtomicInteger references = new AtomicInteger();

  /** {@code source} takes a block from the pool, for the object that it is given. */
  DeviceBlock(ManagedDevice owner, Function<Object, MemoryPool.Lease> source) {
    this.owner = owner;
    this.lease = source.apply(this);
    this.origin = owner.queue.batch();
  }

  /** Stands for the uploaded copy of an array, whose lease lasts as long as the array does. */
  DeviceBlock(ManagedDevice owner, MemoryPool.Lease lease, Object array) {
    this.owner = owner;
    this.lease = lease;
    this.origin = owner.queue.batch();
    this.array = array;
    retain();
  }

  void retain() {
    references.incrementAndGet();
  }

  boolean hasOneReference() {
    return references.get() == 1;
  }

  void release() {
    if (references.decrementAndGet() == 0) {
      owner.release(lease);
    }
  }
}
