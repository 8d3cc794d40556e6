package dev.millrace.kernel.reduction;

import dev.millrace.cpu.loops.Loops;
import dev.millrace.cpu.loops.ScatterLoop;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.Arrays;

/**
 * Running results of a {@link Reducer} over elements of one tensor, in the widest type of their
 * kind. Threads may work on disjoint totals at once.
 */
@SuppressWarnings("ArrayRecordComponent") // Totals are never compared.
public interface Totals {
  /** Returns a total, at the reducer's identity, for each element of {@code output}. */
  static Totals of(Reducer reducer, HostTensor data, HostTensor output) {
    return start(reducer, data, output, reducer.identity());
  }

  /** Like {@link #of}, but a maximum or minimum of nothing is finite, as in the segment ops. */
  static Totals finite(Reducer reducer, HostTensor data, HostTensor output) {
    if (reducer == Reducer.SUM && data.dtype() == DType.FLOAT32) {
      Arrays.fill(output.floats(), 0, output.size(), 0);
      return new FloatSums(data.floats(), output.floats());
    }
    return start(reducer, data, output, reducer.finiteIdentity(data.dtype()));
  }

  private static Totals start(Reducer reducer, HostTensor data, HostTensor output, double real) {
    DType dtype = data.dtype();
    if (dtype.isFloating()) {
      double[] totals = new double[output.size()];
      Arrays.fill(totals, real);
      return new Reals(reducer, data.toDoubles(), totals, output);
    }
    if (dtype.isComplex()) {
      Complex[] totals = new Complex[output.size()];
      Arrays.fill(totals, new Complex(real, 0));
      return new Complexes(reducer, data.toComplexes(), totals, output);
    }
    long[] totals = new long[output.size()];
    Arrays.fill(totals, reducer.identity(dtype));
    return new Integers(reducer, data.toLongs(), totals, output, dtype.isUnsigned());
  }

  /** Sets {@code count} totals at {@code to} to those at {@code previous} combined with data. */
  void extend(int to, int previous, int from, int count);

  /** Combines {@code count} totals with as many elements of the data. */
  default void add(int to, int from, int count) {
    extend(to, to, from, count);
  }

  /** Returns the array of the data, in the type of the totals. */
  Object data();

  Object totals();

  /** Returns the loop that combines rows of {@link #data} into rows of {@link #totals}. */
  ScatterLoop scatter();

  /** Drops the bits of integer totals that their dtype lacks. */
  default void wrap() {}

  /** Divides totals. Integers round toward zero. Only real totals change if the divisor is zero. */
  void divide(int to, int count, double divisor);

  /** Writes the totals to the output. */
  void finish();

  /** Sums that build up in a float32 output itself. */
  record FloatSums(float[] data, float[] totals) implements Totals {

    @Override
    public ScatterLoop scatter() {
      return Reducer.SUM.scatter(DType.FLOAT32);
    }

    @Override
    public void extend(int to, int previous, int from, int count) {
      Loops.ofFloats("AddV2", 2).get(0).run(data, from, totals, previous, totals, to, count);
    }

    @Override
    public void divide(int to, int count, double divisor) {
      float factor = (float) (1 / divisor);
      for (int i = to; i < to + count; i++) {
        totals[i] *= factor;
      }
    }

    @Override
    public void finish() {}
  }

  /** Totals of any floating-point dtype. */
  record Reals(Reducer reducer, double[] data, double[] totals, HostTensor output)
      implements Totals {

    @Override
    public ScatterLoop scatter() {
      return reducer.scatter(DType.FLOAT64);
    }

    @Override
    public void extend(int to, int previous, int from, int count) {
      for (int i = 0; i < count; i++) {
        double total = totals[previous + i];
        double value = data[from + i];
        // TensorFlow's CumulativeLogsumexp reads a NaN as the total so far.
        boolean repeats = reducer == Reducer.LOG_SUM_EXP && Double.isNaN(value);
        totals[to + i] = reducer.apply(total, repeats ? total : value);
      }
    }

    @Override
    public void divide(int to, int count, double divisor) {
      for (int i = to; i < to + count; i++) {
        totals[i] /= divisor;
      }
    }

    @Override
    public void finish() {
      if (reducer == Reducer.PRODUCT) {
        // TensorFlow's products underflow to zero. Float16 is computed in float32.
        double least = output.dtype() == DType.FLOAT64 ? Double.MIN_NORMAL : Float.MIN_NORMAL;
        Arrays.setAll(totals, i -> Math.abs(totals[i]) < least ? 0 * totals[i] : totals[i]);
      }
      output.store(totals);
    }
  }

  /** Totals of integers or booleans, which wrap around when they are stored. */
  record Integers(Reducer reducer, long[] data, long[] totals, HostTensor output, boolean unsigned)
      implements Totals {

    @Override
    public ScatterLoop scatter() {
      return reducer.scatter(unsigned ? DType.UINT64 : DType.INT64);
    }

    @Override
    public void extend(int to, int previous, int from, int count) {
      for (int i = 0; i < count; i++) {
        totals[to + i] = reducer.apply(totals[previous + i], data[from + i], unsigned);
      }
    }

    @Override
    public void wrap() {
      output.store(totals);
      System.arraycopy(output.toLongs(), 0, totals, 0, totals.length);
    }

    @Override
    public void divide(int to, int count, double divisor) {
      long by = Math.max(1, (long) divisor);
      for (int i = to; i < to + count; i++) {
        totals[i] = unsigned ? Long.divideUnsigned(totals[i], by) : totals[i] / by;
      }
    }

    @Override
    public void finish() {
      output.store(totals);
    }
  }

  /** Totals of complex numbers. */
  record Complexes(Reducer reducer, Complex[] data, Complex[] totals, HostTensor output)
      implements Totals {

    @Override
    public ScatterLoop scatter() {
      return reducer.scatter(DType.COMPLEX128);
    }

    @Override
    public void extend(int to, int previous, int from, int count) {
      for (int i = 0; i < count; i++) {
        totals[to + i] = reducer.apply(totals[previous + i], data[from + i]);
      }
    }

    @Override
    public void divide(int to, int count, double divisor) {
      for (int i = to; i < to + count; i++) {
        totals[i] = totals[i].divide(new Complex(Math.max(1, divisor), 0));
      }
    }

    @Override
    public void finish() {
      output.store(totals);
    }
  }
}
