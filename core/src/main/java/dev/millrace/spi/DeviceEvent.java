package dev.millrace.spi;

/** A point in a {@link DeviceStream}. */
@FunctionalInterface
public interface DeviceEvent {
  /**
   * Waits for the work before this point, and frees the event. It is called exactly once, by the
   * thread that made the event, while other threads may be using the accelerator.
   *
   * @throws dev.millrace.types.MillraceException if any of that work failed
   */
  void await();
}
