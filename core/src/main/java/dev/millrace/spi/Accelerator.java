package dev.millrace.spi;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A device with its own memory and kernels. The runtime places ops, moves tensors and pools memory.
 *
 * <p>Calls to an accelerator, its streams and its kernels come from any thread, but one at a time.
 * They report a failure as a {@link dev.millrace.types.MillraceException}.
 */
public interface Accelerator {
  /** Returns what the hardware is, for people to read. */
  String description();

  /** Returns how many bytes may be allocated in all, or 0 if that is not known. */
  long memoryBytes();

  /** Tells whether blocks should be kept for reuse. Otherwise each is freed with its tensor. */
  default boolean wantsPooling() {
    return true;
  }

  /** Returns a block of at least one byte with arbitrary contents, or null if there is no room. */
  @Nullable DeviceMemory allocate(long bytes);

  /** Frees a block, which no queued work uses. It is called once for each. */
  void free(DeviceMemory memory);

  /** Returns a new, empty queue of work. */
  DeviceStream newStream();

  /** Returns the names of the ops for which {@link #kernel} may have an answer. */
  Set<String> ops();

  /** Returns the kernel for one use of one of the {@link #ops}, or null to leave it to the CPU. */
  @Nullable DeviceKernel kernel(DeviceOp op);
}
