package dev.millrace.device;

import dev.millrace.host.HostTensor;
import dev.millrace.runtime.AttachedDevice.Recording;
import dev.millrace.spi.CapturingStream;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Captures a device's work, and frees what is no longer replayed. The device's lock guards it. */
final class Recordings {
  /** What a plan holds. Once it has been collected, its replay can be closed. */
  private record Handle(ManagedDevice device, Replay replay) implements Recording {
    @Override
    public HostTensor @Nullable [] replay(HostTensor[] inputs) {
      for (HostTensor input : inputs) {
        device.fetchIfElsewhere(input);
      }
      synchronized (device) {
        return replay.run(inputs);
      }
    }

    @Override
    public boolean isDropped() {
      return !replay.isUsable();
    }
  }

  private record Entry(Reference<Handle> handle, Replay replay) {}

  private final ManagedDevice device;
  private final List<Entry> entries = new ArrayList<>();
  private @Nullable Capture current;

  Recordings(ManagedDevice device) {
    this.device = device;
  }

  /** Returns the capture in progress. Only the thread that holds the lock can meet one. */
  @Nullable Capture current() {
    return current;
  }

  /** Throws if a capture is in progress, which then ends without a recording. */
  void requireNoCapture(String action) {
    if (current != null) {
      throw StatusCode.ABORTED.error("Captured work cannot %s.", action);
    }
  }

  @Nullable Recording capture(
      CapturingStream stream, HostTensor[] inputs, UnaryOperator<HostTensor[]> steps) {
    dropUnused();
    var capture = new Capture(device);
    Replay replay = null;
    current = capture;
    try {
      replay = record(stream, capture, inputs, steps);
    } catch (MillraceException e) {
      report(e);
      return null;
    } finally {
      current = null;
      if (replay == null) {
        capture.release();
      }
    }
    var handle = new Handle(device, replay);
    entries.add(new Entry(new WeakReference<>(handle), replay));
    return handle;
  }

  private Replay record(
      CapturingStream stream,
      Capture capture,
      HostTensor[] inputs,
      UnaryOperator<HostTensor[]> steps) {
    int failures = device.queue.failures();
    List<HostTensor> results = new ArrayList<>();
    DeviceGraph graph =
        stream.capture(() -> {
          HostTensor[] standIns = new HostTensor[inputs.length];
          Arrays.setAll(standIns, i -> capture.addInput(inputs[i]));
          for (HostTensor result : steps.apply(standIns)) {
            if (!device.holds(result)) {
              throw StatusCode.ABORTED.error("A result of captured work is not on the device.");
            }
            capture.hold(DeviceValue.of(result).block);
            results.add(result);
          }
        });
    return new Replay(device, stream, capture, graph, inputs.length, results, failures);
  }

  /** The steps still run, one by one, so a failure costs only time. */
  private void report(MillraceException e) {
    boolean isPassing =
        e.code() == StatusCode.RESOURCE_EXHAUSTED || e.code() == StatusCode.CANCELLED;
    System.getLogger("dev.millrace")
        .log(
            isPassing ? Level.DEBUG : Level.WARNING,
            "{0} could not capture some steps, and runs them one by one: {1}",
            device.name(),
            e.getMessage());
  }

  /** Frees the recordings that no plan can replay any more. */
  void dropUnused() {
    var _ = drop(entry -> entry.handle.refersTo(null) || !entry.replay.isUsable());
  }

  /** Tells whether there was any. */
  boolean dropAll() {
    return drop(_ -> true);
  }

  private boolean drop(Predicate<Entry> which) {
    List<Entry> dropped = entries.stream().filter(which).toList();
    if (dropped.isEmpty()) {
      return false;
    }
    entries.removeAll(dropped);
    device.queue.drain();
    dropped.forEach(entry -> entry.replay.close());
    return true;
  }
}
