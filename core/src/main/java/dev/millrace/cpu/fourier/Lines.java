package dev.millrace.cpu.fourier;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import java.util.function.IntConsumer;

/**
 * The lines along one axis of a tensor, which it copies to and from the lanes of {@link Sequences}.
 * A copy takes as many lines from {@code first} on as there are lanes, or as are left. Real lines
 * are {@linkplain RealFourier#isPacked packed} if their length is even.
 */
public final class Lines {
  private static final CopyWarmUp READ = new CopyWarmUp(true);
  private static final CopyWarmUp WRITE = new CopyWarmUp(false);

  private final Object array;
  private final int length;
  private final int stride;
  private final int count;

  /** How many of the tensor's elements make one of a sequence. */
  private final int group;

  /** Neighbours in a line are {@code stride} apart, which must be 1 in a real tensor. */
  public Lines(HostTensor tensor, int length, int stride) {
    this.array = tensor.array();
    this.length = length;
    this.stride = stride;
    this.count = tensor.size() / length;
    this.group = !tensor.dtype().isComplex() && length % 2 == 0 ? 2 : 1;
  }

  public int count() {
    return count;
  }

  private int start(int line) {
    return line / stride * stride * length + line % stride;
  }

  /** Returns how many leading elements of these lines a vector loop is to copy. */
  private int onVectors(int first, int lanes, CopyWarmUp loop) {
    boolean suits =
        lanes == Sequences.MANY
            && Butterflies.LANES >= 4
            && first <= count - lanes
            && (stride == 1 || first % stride <= stride - lanes)
            && (array instanceof long[] || (array instanceof float[] && group == 2));
    return suits && loop.usesVectors((long) length * lanes)
        ? length / group & -Butterflies.LANES
        : 0;
  }

  public void read(int first, Sequences to) {
    int done = onVectors(first, to.lanes, READ);
    if (done > 0) {
      VectorLines.read(array, start(first), length, stride, done, to);
    }
    for (int lane = 0; lane < Math.min(to.lanes, count - first); lane++) {
      readRest(start(first + lane), done, to, lane);
    }
  }

  private void readRest(int start, int done, Sequences to, int lane) {
    double[] re = to.re;
    double[] im = to.im;
    int lanes = to.lanes;
    int end = length / group;
    switch (array) {
      case long[] packed -> {
        for (int i = done; i < end; i++) {
          long bits = packed[start + i * stride];
          re[i * lanes + lane] = Float.intBitsToFloat((int) bits);
          im[i * lanes + lane] = Float.intBitsToFloat((int) (bits >> 32));
        }
      }
      case float[] floats -> {
        for (int i = done; i < end; i++) {
          re[i * lanes + lane] = floats[start + i * group];
          im[i * lanes + lane] = floats[start + i * group + group - 1];
        }
      }
      case double[] doubles -> {
        for (int i = done; i < end; i++) {
          re[i * lanes + lane] = doubles[start + i * group];
          im[i * lanes + lane] = doubles[start + i * group + group - 1];
        }
      }
      default -> {
        for (int i = done; i < end; i++) {
          var value = (Complex) ((Object[]) array)[start + i * stride];
          re[i * lanes + lane] = value.re();
          im[i * lanes + lane] = value.im();
        }
      }
    }
  }

  public void write(int first, Sequences from, double scale) {
    int done = onVectors(first, from.lanes, WRITE);
    if (done > 0) {
      VectorLines.write(from, scale, done, array, start(first), length, stride);
    }
    for (int lane = 0; lane < Math.min(from.lanes, count - first); lane++) {
      writeRest(from, lane, scale, start(first + lane), done);
    }
  }

  /** In a real line that is not packed, the real part overwrites the imaginary one. */
  private void writeRest(Sequences from, int lane, double scale, int start, int done) {
    double[] re = from.re;
    double[] im = from.im;
    int lanes = from.lanes;
    int end = length / group;
    switch (array) {
      case long[] packed -> {
        for (int i = done, at = i * lanes + lane; i < end; i++, at += lanes) {
          packed[start + i * stride] =
              Complex.toBits((float) (re[at] * scale), (float) (im[at] * scale));
        }
      }
      case float[] floats -> {
        for (int i = done, at = i * lanes + lane; i < end; i++, at += lanes) {
          floats[start + i * group + group - 1] = (float) (im[at] * scale);
          floats[start + i * group] = (float) (re[at] * scale);
        }
      }
      case double[] doubles -> {
        for (int i = done, at = i * lanes + lane; i < end; i++, at += lanes) {
          doubles[start + i * group + group - 1] = im[at] * scale;
          doubles[start + i * group] = re[at] * scale;
        }
      }
      default -> {
        for (int i = done, at = i * lanes + lane; i < end; i++, at += lanes) {
          ((Object[]) array)[start + i * stride] = new Complex(re[at] * scale, im[at] * scale);
        }
      }
    }
  }

  private static final class CopyWarmUp extends TimedCalls {
    private final boolean reads;

    CopyWarmUp(boolean reads) {
      this.reads = reads;
    }

    @Override
    protected IntConsumer script() {
      return VectorLines.script(reads);
    }
  }
}
