package dev.millrace.accelerator.plugin;

import static dev.millrace.accelerator.plugin.ExecutorEntry.BLOCK_HOST_FOR_EVENT;
import static dev.millrace.accelerator.plugin.ExecutorEntry.BLOCK_HOST_UNTIL_DONE;
import static dev.millrace.accelerator.plugin.ExecutorEntry.CREATE_EVENT;
import static dev.millrace.accelerator.plugin.ExecutorEntry.CREATE_STREAM;
import static dev.millrace.accelerator.plugin.ExecutorEntry.DESTROY_EVENT;
import static dev.millrace.accelerator.plugin.ExecutorEntry.DESTROY_STREAM;
import static dev.millrace.accelerator.plugin.ExecutorEntry.GET_EVENT_STATUS;
import static dev.millrace.accelerator.plugin.ExecutorEntry.GET_STREAM_STATUS;
import static dev.millrace.accelerator.plugin.ExecutorEntry.HOST_MEMORY_ALLOCATE;
import static dev.millrace.accelerator.plugin.ExecutorEntry.HOST_MEMORY_DEALLOCATE;
import static dev.millrace.accelerator.plugin.ExecutorEntry.MEMCPY_DTOH;
import static dev.millrace.accelerator.plugin.ExecutorEntry.MEMCPY_HTOD;
import static dev.millrace.accelerator.plugin.ExecutorEntry.RECORD_EVENT;
import static dev.millrace.accelerator.plugin.ExecutorEntry.SYNCHRONIZE_ALL_ACTIVITY;

import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceStream;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * An {@code SP_Stream}. Copies pass through buffers from the plugin's host allocator, each of which
 * is freed once a wait has shown that the stream is done with it.
 */
final class PluginStream implements DeviceStream {
  // SE_EventStatus
  private static final int EVENT_UNKNOWN = 0;
  private static final int EVENT_ERROR = 1;

  /** With more host memory than this waiting to be freed, the stream is waited for. */
  private static final long MAX_HELD_BYTES = 64 << 20;

  /** What even the smallest buffer counts as. */
  private static final long PAGE = 4096;

  private final Executor executor;
  private final long handle;
  private final Lifetime lifetime = new Lifetime();
  private final Set<Mark> marks = ConcurrentHashMap.newKeySet();

  /** A failure that only a wait of our own has seen. The runtime must learn of it too. */
  private final AtomicReference<@Nullable MillraceException> unreported = new AtomicReference<>();

  private List<Runnable> releases = new ArrayList<>();
  private long heldBytes;
  private boolean uploading;

  PluginStream(Executor executor) {
    this.executor = executor;
    this.handle = executor.create(CREATE_STREAM);
  }

  long handle() {
    return handle;
  }

  @Override
  public void upload(MemorySegment source, DeviceMemory target) {
    limitHeldMemory();
    MemorySegment buffer = stage(source.byteSize()).copyFrom(source);
    executor.check(
        MEMCPY_HTOD, handle, ((Block) target).address(), buffer.address(), buffer.byteSize());
    uploading = true;
  }

  @Override
  public DeviceEvent download(DeviceMemory source, MemorySegment target) {
    MemorySegment buffer = stage(target.byteSize());
    executor.check(
        MEMCPY_DTOH, handle, buffer.address(), ((Block) source).address(), buffer.byteSize());
    return new Mark(() -> target.copyFrom(buffer));
  }

  @Override
  public DeviceEvent record() {
    return new Mark(() -> {});
  }

  private MemorySegment stage(long bytes) {
    long address = executor.call(HOST_MEMORY_ALLOCATE, bytes);
    if (address == 0 && !releases.isEmpty()) {
      finish();
      address = executor.call(HOST_MEMORY_ALLOCATE, bytes);
    }
    if (address == 0) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "The plugin has no room for %,d bytes of host memory, which a copy needs.", bytes);
    }
    long buffer = address;
    holdUntilDone(bytes, () -> executor.call(HOST_MEMORY_DEALLOCATE, buffer));
    return Native.memory(buffer, bytes);
  }

  /** Keeps host memory until all the work that is queued by the next wait is done. */
  void holdUntilDone(long bytes, Runnable release) {
    releases.add(release);
    heldBytes += Math.max(bytes, PAGE);
  }

  /** Waits if much host memory is held, so that a program that never reads a result frees it. */
  void limitHeldMemory() {
    if (heldBytes > MAX_HELD_BYTES) {
      finish();
    }
  }

  /**
   * TensorFlow starts a kernel only when its inputs have arrived, so a kernel may read them without
   * going through the stream.
   */
  void finishUploads() {
    if (uploading) {
      finish();
    }
  }

  /** Waits for all that is queued. */
  void finish() {
    await(record());
    uploading = false;
  }

  /** Waits for an event that the runtime does not know of. */
  void await(DeviceEvent event) {
    try {
      event.await();
    } catch (MillraceException e) {
      unreported.set(e);
      throw e;
    }
  }

  @Override
  public void close() {
    lifetime.end(() -> {
      if (!marks.isEmpty() || !releases.isEmpty()) {
        var _ = quiesce();
      }
      List.copyOf(marks).forEach(Mark::free);
      releases.forEach(Runnable::run);
      executor.call(DESTROY_STREAM, handle);
    });
  }

  /** After a failure, tells whether the device has stopped using host memory. */
  private boolean quiesce() {
    try {
      executor.check(SYNCHRONIZE_ALL_ACTIVITY);
      return true;
    } catch (MillraceException _) {
      return false;
    }
  }

  /** A point in the stream, with the host memory that the work before it uses. */
  private final class Mark implements DeviceEvent {
    private final boolean hasEvent = !executor.has(BLOCK_HOST_UNTIL_DONE);
    private final long event;
    private final Runnable read;
    private final List<Runnable> covered;

    Mark(Runnable read) {
      this.read = read;
      event = hasEvent ? executor.create(CREATE_EVENT) : 0;
      if (hasEvent) {
        try {
          executor.check(RECORD_EVENT, handle, event);
        } catch (MillraceException e) {
          executor.call(DESTROY_EVENT, event);
          throw e;
        }
      }
      covered = releases;
      releases = new ArrayList<>();
      heldBytes = 0;
      marks.add(this);
    }

    @Override
    public void await() {
      lifetime.run(() -> {
        boolean idle = true;
        try {
          block();
          read.run();
        } catch (MillraceException e) {
          idle = quiesce();
          throw e;
        } finally {
          // Otherwise the device may still write there, and closing the stream frees it.
          if (idle) {
            free();
          }
        }
      });
    }

    private void block() {
      if (hasEvent) {
        executor.check(BLOCK_HOST_FOR_EVENT, event);
      } else {
        executor.check(BLOCK_HOST_UNTIL_DONE, handle);
      }
      executor.check(GET_STREAM_STATUS, handle);
      if (hasEvent) {
        int state = (int) executor.call(GET_EVENT_STATUS, event);
        if (state == EVENT_ERROR || state == EVENT_UNKNOWN) {
          throw StatusCode.INTERNAL.error("An event of the plugin failed, and it gave no reason.");
        }
      }
      MillraceException earlier = unreported.getAndSet(null);
      if (earlier != null) {
        throw earlier;
      }
    }

    void free() {
      marks.remove(this);
      covered.forEach(Runnable::run);
      if (hasEvent) {
        executor.call(DESTROY_EVENT, event);
      }
    }
  }
}
