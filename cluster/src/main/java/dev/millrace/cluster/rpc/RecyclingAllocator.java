package dev.millrace.cluster.rpc;

import io.grpc.netty.shaded.io.netty.buffer.AbstractByteBufAllocator;
import io.grpc.netty.shaded.io.netty.buffer.ByteBuf;
import io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator;
import io.grpc.netty.shaded.io.netty.buffer.PooledByteBufAllocator;
import io.grpc.netty.shaded.io.netty.buffer.UnpooledDirectByteBuf;
import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps large network buffers between messages. gRPC holds a whole message in them, and Netty's
 * pool gives them back to the system after each, so that every large tensor would pay for fresh
 * pages.
 */
final class RecyclingAllocator extends AbstractByteBufAllocator {
  static final RecyclingAllocator SHARED = new RecyclingAllocator();

  private static final int UNIT_BYTES = 16 << 10;
  private static final int MAX_UNITS = 128;
  private static final long MAX_OWNED_BYTES =
      Math.min(512 << 20, Runtime.getRuntime().maxMemory() / 4);

  private final ByteBufAllocator pool = PooledByteBufAllocator.DEFAULT;
  private final AtomicLong ownedBytes = new AtomicLong();

  /** The idle buffers of each size in units. */
  private final List<Deque<ByteBuffer>> idle =
      Stream.<Deque<ByteBuffer>>generate(ConcurrentLinkedDeque::new).limit(MAX_UNITS + 1).toList();

  private RecyclingAllocator() {
    super(true);
  }

  @Override
  protected ByteBuf newDirectBuffer(int capacity, int maxCapacity) {
    int units = Math.ceilDiv(capacity, UNIT_BYTES);
    ByteBuffer memory = units < 2 || units > MAX_UNITS ? null : take(units);
    return memory == null
        ? pool.directBuffer(capacity, maxCapacity)
        : new Lent(memory, capacity, maxCapacity);
  }

  private @Nullable ByteBuffer take(int units) {
    ByteBuffer memory = idle.get(units).poll();
    if (memory != null || ownedBytes.get() >= MAX_OWNED_BYTES) {
      return memory;
    }
    ownedBytes.addAndGet((long) units * UNIT_BYTES);
    return ByteBuffer.allocateDirect(units * UNIT_BYTES);
  }

  @Override
  protected ByteBuf newHeapBuffer(int capacity, int maxCapacity) {
    return pool.heapBuffer(capacity, maxCapacity);
  }

  @Override
  public boolean isDirectBufferPooled() {
    return true;
  }

  private final class Lent extends UnpooledDirectByteBuf {
    private final ByteBuffer memory;

    Lent(ByteBuffer memory, int capacity, int maxCapacity) {
      super(RecyclingAllocator.this, memory.slice(0, capacity), maxCapacity);
      this.memory = memory;
      clear();
    }

    @Override
    protected void deallocate() {
      super.deallocate();
      idle.get(memory.capacity() / UNIT_BYTES).push(memory);
    }
  }
}
