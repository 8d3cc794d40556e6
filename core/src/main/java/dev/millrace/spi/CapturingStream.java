package dev.millrace.spi;

import java.util.List;

/**
 * A stream whose work can be captured once and then queued again as a whole, which saves the host
 * the time of launching each kernel. The runtime captures runs of steps that come again with the
 * same shapes.
 */
public interface CapturingStream extends DeviceStream {
  /** The first bytes of one block, at least one, going to the start of another. */
  record Copy(DeviceMemory source, DeviceMemory target, long bytes) {}

  /** Queues copies within the device. No block is the target of one and part of another. */
  void copy(List<Copy> copies);

  /**
   * Returns what {@code work} queues, none of which runs now. The work only runs kernels, each of
   * which has run before with the same shapes, and allocates. It makes no upload, download or
   * event. If it throws, nothing is captured and the stream is as it was.
   *
   * <p>The runtime cannot see a kernel upload by itself, so a stream should refuse that here. After
   * any {@link dev.millrace.types.MillraceException}, the runtime runs the steps one by one.
   */
  DeviceGraph capture(Runnable work);
}
