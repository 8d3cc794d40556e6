package dev.millrace.runtime;

import dev.millrace.host.HostTensor;
import dev.millrace.runtime.AttachedDevice.Recording;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive steps on one accelerator. Once they have run twice with the same shapes, their work
 * is captured and from then on queued as a whole. A step that turns out to need the host splits the
 * run in two.
 */
final class DeviceRun implements Instruction {
  /** A replay makes about this many calls to the device itself. */
  private static final int LEAST_KERNELS = 5;

  /** Kernels that write more take longer than their launches, and a recording would pin it all. */
  private static final long MOST_BYTES_PER_KERNEL = 16 << 20;

  private static final int RUNS_BEFORE_CAPTURE = 2;
  private static final int MOST_VARIANTS = 4;

  /** What is known about the run for one set of input shapes. */
  private static final class Variant {
    final Shape[] shapes;
    volatile @Nullable Recording recording;
    private long patience = RUNS_BEFORE_CAPTURE;
    private long runsLeft = patience;
    private boolean isCapturing;

    Variant(HostTensor[] inputs) {
      this.shapes = Arrays.stream(inputs).map(HostTensor::shape).toArray(Shape[]::new);
    }

    boolean fits(HostTensor[] inputs) {
      for (int i = 0; i < shapes.length; i++) {
        if (!shapes[i].equals(inputs[i].shape())) {
          return false;
        }
      }
      return true;
    }

    boolean isRecorded() {
      Recording known = recording;
      return known != null && !known.isDropped();
    }

    /**
     * Counts a run of the steps one by one that could have been captured, and would have gained.
     */
    synchronized void countRun() {
      runsLeft--;
    }

    /** Each try makes the next wait longer, so that a lack of memory costs few captures. */
    synchronized boolean startsCapture() {
      if (runsLeft > 0 || isCapturing || isRecorded()) {
        return false;
      }
      patience *= 4;
      runsLeft = patience;
      isCapturing = true;
      return true;
    }

    synchronized void endCapture() {
      isCapturing = false;
    }
  }

  private final AttachedDevice device;
  private final List<Step> steps;
  private final Instruction plain;
  private final List<Variant> variants = new CopyOnWriteArrayList<>();

  /** Found at the first run, since the releases are not known while the plan is being built. */
  private volatile @Nullable RunBoundary boundary;

  /** What runs instead, once a step has needed the host. */
  private volatile @Nullable Instruction parts;

  private DeviceRun(AttachedDevice device, List<Step> steps) {
    this.device = device;
    this.steps = steps;
    this.plain = new Sequence(steps);
  }

  /** Returns a plain sequence if the steps are too few for a replay to pay. */
  static Instruction of(AttachedDevice device, List<Step> steps) {
    long kernels = steps.stream().filter(step -> step.placement() != null).count();
    return kernels < LEAST_KERNELS ? new Sequence(steps) : new DeviceRun(device, steps);
  }

  @Override
  public void run(Frame frame) {
    Instruction instead = frame.run().listener() != null ? plain : parts;
    if (instead != null) {
      instead.run(frame);
      return;
    }
    RunBoundary slots = boundary();
    HostTensor[] inputs = frame.getAll(slots.inputs);
    Variant variant = variantFor(inputs);
    if (variant == null) {
      plain.run(frame);
    } else if (!replay(frame, slots, variant, inputs)) {
      plain.run(frame);
      if (steps.stream().anyMatch(step -> needsHost(step, slots))) {
        parts = split(slots);
      } else if (isLaunchBound()) {
        variant.countRun();
      }
    }
  }

  private RunBoundary boundary() {
    RunBoundary known = boundary;
    if (known == null) {
      known = new RunBoundary(steps);
      boundary = known;
    }
    return known;
  }

  /** Returns null if other shapes have taken all the recordings that a run may have. */
  private @Nullable Variant variantFor(HostTensor[] inputs) {
    for (Variant variant : variants) {
      if (variant.fits(inputs)) {
        return variant;
      }
    }
    synchronized (variants) {
      if (variants.size() == MOST_VARIANTS) {
        variants.stream()
            .filter(variant -> !variant.isRecorded())
            .findFirst()
            .ifPresent(variants::remove);
      }
      if (variants.size() == MOST_VARIANTS) {
        return null;
      }
      variants.add(new Variant(inputs));
      return variants.getLast();
    }
  }

  /** Returns false, with the frame as it was, if the steps have to run one by one. */
  private boolean replay(Frame frame, RunBoundary slots, Variant variant, HostTensor[] inputs) {
    frame.cancellation().throwIfCancelled();
    if (!variant.isRecorded() && variant.startsCapture()) {
      try {
        variant.recording = device.capture(inputs, standIns -> slots.apply(plain, frame, standIns));
      } finally {
        variant.endCapture();
      }
    }
    Recording recording = variant.recording;
    HostTensor[] outputs;
    try {
      outputs = recording == null ? null : recording.replay(inputs);
    } catch (MillraceException e) {
      throw steps.getFirst().located(e);
    }
    if (outputs != null) {
      slots.finish(frame, outputs);
    }
    return outputs != null;
  }

  private boolean isLaunchBound() {
    long spare = 0;
    for (Step step : steps) {
      Placement placement = step.placement();
      spare += placement == null ? 0 : MOST_BYTES_PER_KERNEL - placement.kernel.bytesAllocated();
    }
    return spare > 0;
  }

  private static boolean needsHost(Step step, RunBoundary slots) {
    Placement placement = step.placement();
    if (placement == null) {
      return false;
    }
    for (int i = 0; i < step.wiring.inputs.length; i++) {
      if (placement.kernel.hasChecked(i) && slots.isComputed(step.wiring.inputs[i])) {
        return true;
      }
    }
    return placement.hasUsedHost() || step.shapes.dependOnValues();
  }

  private Instruction split(RunBoundary slots) {
    List<Instruction> all = new ArrayList<>();
    int start = 0;
    for (int i = 0; i < steps.size(); i++) {
      if (needsHost(steps.get(i), slots)) {
        all.add(of(device, steps.subList(start, i)));
        all.add(steps.get(i));
        start = i + 1;
      }
    }
    all.add(of(device, steps.subList(start, steps.size())));
    return new Sequence(all);
  }
}
