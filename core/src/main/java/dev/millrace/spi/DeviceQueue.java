package dev.millrace.spi;

import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A device's one stream, and which results a failure of it has spoiled. As all work is in one
 * order, a block may be reused as soon as its last reader is queued. The device's lock guards all
 * but {@link Wait#await}.
 */
final class DeviceQueue {
  /** The work between two events. */
  static final class Stretch {
    private volatile @Nullable MillraceException failure;

    void throwIfFailed() {
      MillraceException known = failure;
      if (known != null) {
        throw known;
      }
    }
  }

  /** An event, and the stretches before it that were not known to be done. */
  final class Wait {
    private final DeviceEvent event;
    private final List<Stretch> covered;

    private Wait(DeviceEvent event, List<Stretch> covered) {
      this.event = event;
      this.covered = covered;
    }

    void await() {
      try {
        event.await();
      } catch (MillraceException e) {
        fail(e);
        throw e;
      }
      synchronized (unconfirmed) {
        unconfirmed.removeAll(covered);
      }
    }
  }

  private final Accelerator accelerator;

  /** The last one is the current one. */
  private final List<Stretch> unconfirmed = new ArrayList<>(List.of(new Stretch()));

  private volatile int failures;
  private @Nullable DeviceStream stream;

  DeviceQueue(Accelerator accelerator) {
    this.accelerator = accelerator;
  }

  DeviceStream stream() {
    if (stream == null) {
      stream = accelerator.newStream();
    }
    return stream;
  }

  Stretch stretch() {
    synchronized (unconfirmed) {
      return unconfirmed.getLast();
    }
  }

  /** Returns the stretch of work that began in another, and has now all been queued. */
  Stretch continuing(Stretch earlier) {
    return earlier.failure != null ? earlier : stretch();
  }

  /** Returns how many waits have failed. */
  int failures() {
    return failures;
  }

  /** Ends the current stretch with the event that {@code work} queues. */
  Wait mark(Function<DeviceStream, DeviceEvent> work) {
    DeviceEvent event;
    try {
      event = work.apply(stream());
    } catch (MillraceException e) {
      fail(e);
      throw e;
    }
    synchronized (unconfirmed) {
      var wait = new Wait(event, List.copyOf(unconfirmed));
      unconfirmed.add(new Stretch());
      return wait;
    }
  }

  /** Nothing says which work failed, so all that is not known to be done counts as failed. */
  private void fail(MillraceException cause) {
    synchronized (unconfirmed) {
      unconfirmed.forEach(stretch -> stretch.failure = cause);
      unconfirmed.clear();
      unconfirmed.add(new Stretch());
      failures++;
    }
  }

  /** Waits until the device is idle. A failure is left to those who read the results. */
  void drain() {
    try {
      if (stream != null) {
        mark(DeviceStream::record).await();
      }
    } catch (MillraceException _) {
      // The stretches have it.
    }
  }

  void close() {
    if (stream != null) {
      stream.close();
      stream = null;
    }
  }
}
