package dev.millrace.spi;

import java.lang.foreign.MemorySegment;

/**
 * Work that an {@link Accelerator} does in the order in which it was queued. Copies start at the
 * beginning of a block and are as long as their segment, which may be in the heap and is not empty.
 */
public interface DeviceStream {
  /** Queues a copy to the device. The source may change or go as soon as this returns. */
  void upload(MemorySegment source, DeviceMemory target);

  /** Queues a copy to the host. The target is filled by the time that the event's wait returns. */
  DeviceEvent download(DeviceMemory source, MemorySegment target);

  /** Returns an event that happens when all that has been queued so far is done. */
  DeviceEvent record();

  /** Frees the stream, which is idle. */
  void close();
}
