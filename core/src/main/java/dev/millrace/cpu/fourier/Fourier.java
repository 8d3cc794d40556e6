package dev.millrace.cpu.fourier;

import dev.millrace.threads.Workers;
import java.util.function.ObjIntConsumer;

/**
 * The discrete Fourier transform of one length, in O(n log n) for every length. Threads may share a
 * plan, since each gets its own {@link Frame}.
 *
 * <p>JTransforms is not used because it splits long transforms over a static thread pool, which
 * only a JVM-wide setting turns off, and a context's thread limit has to hold.
 */
public abstract sealed class Fourier permits MixedRadixFourier, BluesteinFourier {
  final int length;
  private final Frames<Frame> frames;

  Fourier(int length) {
    this.length = length;
    this.frames = new Frames<>(length, Frame::new);
  }

  public static Fourier of(int length) {
    return MixedRadixFourier.suits(length)
        ? new MixedRadixFourier(length)
        : new BluesteinFourier(length);
  }

  abstract Sequences[] newWorkspace(int lanes);

  /** Returns the transform of {@code x}, which it overwrites, in x or in the workspace. */
  abstract Sequences transform(Sequences x, Sequences[] workspace);

  /**
   * Gives a task a frame and the index of its first sequence, for each group that fills the lanes.
   */
  public void forGroups(Workers workers, int count, ObjIntConsumer<Frame> task) {
    frames.forGroups(workers, count, task);
  }

  /** One thread's buffers: it fills the input, transforms, and reads the result. */
  public final class Frame {
    public final Sequences input;
    private final Sequences[] workspace;

    Frame(int lanes) {
      input = new Sequences(length, lanes);
      workspace = newWorkspace(lanes);
    }

    public Sequences forward() {
      return transform(input, workspace);
    }

    /** Returns the inverse transform, multiplied by the length. */
    public Sequences inverse() {
      return transform(input.swapped(), workspace).swapped();
    }
  }
}
