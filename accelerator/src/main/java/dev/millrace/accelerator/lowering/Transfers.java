package dev.millrace.accelerator.lowering;

import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Copies between the heap and the device. They pass in pieces through page-locked memory, which the
 * device reads and writes by itself while the host works on the next piece.
 */
public final class Transfers {
  /** What a driver does for transfers. Its copies are queued, and do not wait. */
  public interface Bus {
    MemorySegment allocateLocked(long bytes);

    void freeLocked(MemorySegment piece);

    void write(MemorySegment piece, DeviceMemory target, long offset);

    void read(DeviceMemory source, long offset, MemorySegment piece);

    DeviceEvent record();
  }

  private static final long PIECE_BYTES = 1 << 20;
  private static final int PIECES_UNDER_WAY = 16;
  private static final long ALIGNMENT = 256;

  /** One core copies at a small part of the speed of the bus. */
  private static final int COPIERS = Math.min(6, Runtime.getRuntime().availableProcessors());

  /** A full piece, which is free again once the device has read it. */
  private record Sent(MemorySegment piece, DeviceEvent read) {}

  private final Bus bus;

  /** Threads that wait for a download give back their piece without the device's lock. */
  private final Deque<MemorySegment> idle = new ConcurrentLinkedDeque<>();

  private final Deque<Sent> sent = new ArrayDeque<>();

  /** Small uploads share a piece, so that none has to wait for the device. */
  private @Nullable MemorySegment filling;

  private long filled;

  private final ThreadPoolExecutor copiers =
      new ThreadPoolExecutor(
          COPIERS,
          COPIERS,
          10,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().name("millrace-upload-", 0).daemon().factory());

  public Transfers(Bus bus) {
    this.bus = bus;
    copiers.allowCoreThreadTimeOut(true);
  }

  private MemorySegment takePiece() {
    MemorySegment piece = idle.poll();
    return piece != null ? piece : bus.allocateLocked(PIECE_BYTES);
  }

  public void upload(MemorySegment source, DeviceMemory target) {
    // Other threads may not be allowed to read native memory, but anyone may read the heap.
    long shared = source.isNative() ? 0 : source.byteSize() / PIECE_BYTES * PIECE_BYTES;
    if (shared > 0) {
      uploadWithHelp(source.asSlice(0, shared), target);
    }
    for (long at = shared; at < source.byteSize(); at += PIECE_BYTES) {
      long bytes = Math.min(PIECE_BYTES, source.byteSize() - at);
      MemorySegment room = roomFor(bytes).copyFrom(source.asSlice(at, bytes));
      bus.write(room, target, at);
    }
  }

  /** Sends whole pieces, while other threads fill the next ones. */
  private void uploadWithHelp(MemorySegment source, DeviceMemory target) {
    Deque<CompletableFuture<MemorySegment>> ahead = new ArrayDeque<>();
    long started = 0;
    for (long at = 0; at < source.byteSize(); at += PIECE_BYTES) {
      for (; started < source.byteSize() && ahead.size() < 2 * COPIERS; started += PIECE_BYTES) {
        MemorySegment room = takePiece();
        MemorySegment part = source.asSlice(started, PIECE_BYTES);
        ahead.add(CompletableFuture.supplyAsync(() -> room.copyFrom(part), copiers));
      }
      MemorySegment piece = ahead.remove().join();
      bus.write(piece, target, at);
      retire(piece);
    }
  }

  /** Gives up a piece whose uploads have all been queued. */
  private void retire(MemorySegment piece) {
    sent.add(new Sent(piece, bus.record()));
    reclaimDownTo(PIECES_UNDER_WAY);
  }

  private MemorySegment roomFor(long bytes) {
    if (filling != null && filled + bytes > PIECE_BYTES) {
      MemorySegment full = filling;
      filling = null;
      retire(full);
    }
    if (filling == null) {
      filling = takePiece();
      filled = 0;
    }
    MemorySegment room = filling.asSlice(filled, bytes);
    filled += Math.ceilDiv(bytes, ALIGNMENT) * ALIGNMENT;
    return room;
  }

  private void reclaimDownTo(int pieces) {
    while (sent.size() > pieces) {
      Sent oldest = sent.remove();
      oldest.read.await();
      idle.push(oldest.piece);
    }
  }

  /** All pieces but the last have arrived when this returns. */
  public DeviceEvent download(DeviceMemory source, MemorySegment target) {
    DeviceEvent last = () -> {};
    for (long at = 0; at < target.byteSize(); at += PIECE_BYTES) {
      DeviceEvent earlier = last;
      long bytes = Math.min(PIECE_BYTES, target.byteSize() - at);
      last = downloadPiece(source, at, target.asSlice(at, bytes));
      earlier.await();
    }
    return last;
  }

  private DeviceEvent downloadPiece(DeviceMemory source, long offset, MemorySegment target) {
    MemorySegment piece = takePiece();
    bus.read(source, offset, piece.asSlice(0, target.byteSize()));
    DeviceEvent written = bus.record();
    return () -> {
      written.await();
      MemorySegment.copy(piece, 0, target, 0, target.byteSize());
      idle.push(piece);
    };
  }

  public void close() {
    reclaimDownTo(0);
    if (filling != null) {
      idle.push(filling);
      filling = null;
    }
    while (!idle.isEmpty()) {
      bus.freeLocked(idle.pop());
    }
  }
}
