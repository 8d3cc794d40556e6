package dev.millrace.device;

import dev.millrace.spi.Accelerator;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.MemoryStatistics;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one device, taken as it is needed and kept for reuse. Blocks are never split, since
 * an address may be no pointer. The device's lock guards it.
 */
final class MemoryPool {
  private static final long SMALLEST_BLOCK = 256;

  /** Sizes are rounded up to this many bits after the first, which wastes at most an eighth. */
  private static final int SIZE_BITS = 3;

  /**
   * A tensor on a device takes almost no heap, so nothing else prompts a collection. One is asked
   * for when the memory in use has doubled since the last, but not below this.
   */
  private static final long LEAST_BEFORE_COLLECTING = 1L << 30;

  private record Block(DeviceMemory memory, long bytes) {}

  /** The use of a block, until it is released or its owner is collected. */
  static final class Lease extends WeakReference<Object> {
    private final Block block;

    private Lease(Object owner, Block block, ReferenceQueue<Object> queue) {
      super(owner, queue);
      this.block = block;
    }

    DeviceMemory memory() {
      return block.memory;
    }

    long bytes() {
      return block.bytes;
    }
  }

  private final String name;
  private final Accelerator accelerator;
  private final DeviceQueue queue;
  private final BooleanSupplier dropCaches;
  private final boolean pools;
  private final Set<Lease> leases = new HashSet<>();
  private final ReferenceQueue<Object> abandoned = new ReferenceQueue<>();
  private final NavigableMap<Long, Deque<Block>> idle = new TreeMap<>();
  private long limit;
  private long collectAt = LEAST_BEFORE_COLLECTING;
  private long allocations;
  private long inUse;
  private long peakInUse;
  private long largest;
  private long reserved;
  private long peakReserved;

  /** {@code dropCaches} gives back the blocks that only save time, and tells if there were any. */
  MemoryPool(String name, Accelerator accelerator, DeviceQueue queue, BooleanSupplier dropCaches) {
    this.dropCaches = dropCaches;
    this.name = name;
    this.accelerator = accelerator;
    this.queue = queue;
    this.pools = accelerator.wantsPooling();
    long capacity = accelerator.memoryBytes();
    this.limit = capacity > 0 ? capacity : Long.MAX_VALUE;
  }

  Lease take(long bytes, Object owner) {
    releaseAbandoned();
    long exact = Math.max(bytes, 1);
    long size = pools ? roundUp(exact) : exact;
    Block block = reuse(size);
    if (block == null && inUse + size <= collectAt) {
      block = grow(size);
    }
    if (block == null) {
      block = takeUnderPressure(size, exact);
    }
    return lease(block, owner);
  }

  /** Like {@link #take}, but fails rather than wait for the device, free a block or collect. */
  Lease takeAtOnce(long bytes, Object owner) {
    long size = roundUp(Math.max(bytes, 1));
    Block block = reuse(size);
    block = block != null ? block : allocate(size);
    if (block == null) {
      throw noRoom(bytes);
    }
    return lease(block, owner);
  }

  private Lease lease(Block block, Object owner) {
    allocations++;
    inUse += block.bytes;
    peakInUse = Math.max(peakInUse, inUse);
    largest = Math.max(largest, block.bytes);
    var lease = new Lease(owner, block, abandoned);
    leases.add(lease);
    return lease;
  }

  private static long roundUp(long bytes) {
    long step = Math.max(SMALLEST_BLOCK, Long.highestOneBit(bytes) >> SIZE_BITS);
    return Math.ceilDiv(bytes, step) * step;
  }

  /** Tells whether a block is large enough for so many bytes, and not wastefully large. */
  static boolean suits(long block, long bytes) {
    return block >= bytes && block <= 2 * roundUp(Math.max(bytes, 1));
  }

  private @Nullable Block reuse(long size) {
    Map.Entry<Long, Deque<Block>> fitting = idle.ceilingEntry(size);
    if (fitting == null || !suits(fitting.getKey(), size)) {
      return null;
    }
    Block block = fitting.getValue().pop();
    if (fitting.getValue().isEmpty()) {
      idle.remove(fitting.getKey());
    }
    return block;
  }

  /** Takes a new block from the device, after giving back the idle ones if that makes room. */
  private @Nullable Block grow(long size) {
    Block block = allocate(size);
    return block == null && freeIdle() ? allocate(size) : block;
  }

  private @Nullable Block allocate(long size) {
    DeviceMemory memory = size > limit - reserved ? null : accelerator.allocate(size);
    if (memory == null) {
      return null;
    }
    reserved += size;
    peakReserved = Math.max(peakReserved, reserved);
    return new Block(memory, size);
  }

  private Block takeUnderPressure(long size, long exact) {
    System.gc();
    // References are cleared by now, but reach their queue only later.
    leases.stream().filter(lease -> lease.refersTo(null)).toList().forEach(this::release);
    collectAt = Math.max(LEAST_BEFORE_COLLECTING, 2 * (inUse + size));
    Block block = reuse(size);
    block = block != null ? block : grow(size);
    block = block != null || exact == size ? block : allocate(exact);
    if (block != null) {
      return block;
    }
    if (dropCaches.getAsBoolean()) {
      return takeUnderPressure(size, exact);
    }
    throw noRoom(exact);
  }

  private MillraceException noRoom(long bytes) {
    return StatusCode.RESOURCE_EXHAUSTED.error(
        "%s has no room for %,d more bytes: tensors hold %,d%s. Use a smaller batch, or keep"
            + " fewer tensors.",
        name, bytes, inUse, limit == Long.MAX_VALUE ? "" : ", and the limit is " + limit);
  }

  private void releaseAbandoned() {
    for (Reference<?> lease = abandoned.poll(); lease != null; lease = abandoned.poll()) {
      release((Lease) lease);
    }
  }

  /** Ends a lease, unless it has ended. Work that is queued may still use its block. */
  void release(Lease lease) {
    if (leases.remove(lease)) {
      lease.clear();
      inUse -= lease.block.bytes;
      idle.computeIfAbsent(lease.block.bytes, _ -> new ArrayDeque<>()).push(lease.block);
      if (!pools || reserved > limit) {
        freeIdle();
      }
    }
  }

  private boolean freeIdle() {
    if (idle.isEmpty()) {
      return false;
    }
    queue.drain();
    List<Block> blocks = idle.values().stream().flatMap(Deque::stream).toList();
    idle.clear();
    for (Block block : blocks) {
      reserved -= block.bytes;
      accelerator.free(block.memory);
    }
    return true;
  }

  void setLimit(long bytes) {
    limit = bytes;
    if (inUse > limit) {
      var _ = dropCaches.getAsBoolean();
    }
    if (reserved > limit) {
      freeIdle();
    }
  }

  MemoryStatistics statistics() {
    releaseAbandoned();
    return new MemoryStatistics(
        allocations, inUse, peakInUse, largest, reserved, peakReserved, limit);
  }

  /** Returns the objects that use a block. */
  List<Object> owners() {
    return leases.stream().map(Lease::get).filter(Objects::nonNull).toList();
  }

  /** Frees every block, also those in use. */
  void close() {
    List.copyOf(leases).forEach(this::release);
    freeIdle();
  }
}
