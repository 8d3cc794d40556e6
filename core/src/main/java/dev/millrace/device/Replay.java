package dev.millrace.device;

import dev.millrace.host.HostTensor;
import dev.millrace.spi.CapturingStream;
import dev.millrace.spi.CapturingStream.Copy;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Queues captured work for new inputs. The work reads and writes fixed blocks, so inputs are copied
 * in before it and outputs out after it. The device's lock guards it.
 */
final class Replay {
  private final ManagedDevice device;
  private final CapturingStream stream;
  private final Capture capture;
  private final DeviceGraph graph;
  private final List<HostTensor> results;
  private final int failures;

  /** For each input, where its block's content came from. A lease is for one immutable value. */
  private final MemoryPool.@Nullable Lease[] loaded;

  private volatile boolean closed;

  Replay(
      ManagedDevice device,
      CapturingStream stream,
      Capture capture,
      DeviceGraph graph,
      int inputCount,
      List<HostTensor> results,
      int failures) {
    this.device = device;
    this.stream = stream;
    this.capture = capture;
    this.graph = graph;
    this.results = results;
    this.failures = failures;
    this.loaded = new MemoryPool.Lease[inputCount];
  }

  /** A failure of the stream may have spoiled the constants and the inputs that are loaded. */
  boolean isUsable() {
    return !closed && failures == device.queue.failures();
  }

  /** Returns outputs that nothing holds yet, or null if nothing was launched. */
  HostTensor @Nullable [] run(HostTensor[] inputs) {
    @Nullable HostTensor[] sources = new HostTensor[inputs.length];
    List<HostTensor> outputs = new ArrayList<>(results.size());
    boolean isLaunched = false;
    try {
      boolean isReady = isUsable() && prepare(inputs, sources, outputs);
      DeviceQueue.Batch start = device.queue.batch();
      if (isReady && isUsable()) {
        load(inputs, sources);
        graph.launch();
        store(outputs, start);
        isLaunched = true;
      }
    } finally {
      if (!isLaunched) {
        outputs.forEach(output -> DeviceValue.of(output).block.release());
      }
    }
    return isLaunched ? outputs.toArray(HostTensor[]::new) : null;
  }

  /** Does all that may fail for the fault of the inputs, or for lack of memory. */
  private boolean prepare(
      HostTensor[] inputs, @Nullable HostTensor[] sources, List<HostTensor> outputs) {
    try {
      capture.check(inputs);
      for (int i = 0; i < inputs.length; i++) {
        sources[i] = device.lasting(inputs[i], false);
      }
      // If making room closes this replay, the list is emptied.
      for (int i = 0; i < results.size(); i++) {
        outputs.add(device.allocate(results.get(i).dtype(), results.get(i).shape()));
      }
      return true;
    } catch (MillraceException _) {
      // The steps run one by one instead, and the one that meets the same error reports it.
      return false;
    }
  }

  private void load(HostTensor[] inputs, @Nullable HostTensor[] sources) {
    List<Copy> copies = new ArrayList<>();
    for (int i = 0; i < inputs.length; i++) {
      HostTensor source = sources[i];
      MemoryPool.Lease target = capture.input(i).lease;
      if (source == null) {
        loaded[i] = null;
        device.write(inputs[i], target.memory());
      } else if (!leaseOf(source).equals(loaded[i])) {
        loaded[i] = null;
        addCopy(copies, source, target);
      }
    }
    queue(copies);
    for (int i = 0; i < inputs.length; i++) {
      HostTensor source = sources[i];
      loaded[i] = source == null ? null : leaseOf(source);
    }
  }

  private void store(List<HostTensor> outputs, DeviceQueue.Batch start) {
    List<Copy> copies = new ArrayList<>(results.size());
    for (int i = 0; i < results.size(); i++) {
      addCopy(copies, results.get(i), leaseOf(outputs.get(i)));
    }
    queue(copies);
    DeviceQueue.Batch origin = device.queue.continuing(start);
    outputs.forEach(output -> DeviceValue.of(output).block.origin = origin);
  }

  private static MemoryPool.Lease leaseOf(HostTensor resident) {
    return DeviceValue.of(resident).block.lease;
  }

  private static void addCopy(List<Copy> copies, HostTensor source, MemoryPool.Lease target) {
    if (source.size() > 0) {
      copies.add(new Copy(leaseOf(source).memory(), target.memory(), ManagedDevice.bytes(source)));
    }
  }

  private void queue(List<Copy> copies) {
    if (!copies.isEmpty()) {
      stream.copy(copies);
    }
  }

  /** Frees the graph, none of whose launches may still be queued, and gives back its blocks. */
  void close() {
    closed = true;
    graph.close();
    capture.release();
    // An output may be a constant, whose upload lasts as long as something refers to it.
    results.clear();
  }
}
