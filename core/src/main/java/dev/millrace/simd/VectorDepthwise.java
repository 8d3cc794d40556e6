package dev.millrace.simd;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Depthwise windows that slide along a row for one vector of channels, with the weights and the
 * unfinished sums in registers, so that each input column is loaded once.
 *
 * <p>Every column finishes one window. One that is not wanted, because it starts before the row or
 * between two strides, is stored where the next wanted one will overwrite it. Columns of padding
 * add nothing, so they are never read.
 */
final class VectorDepthwise {
  private static final VectorSpecies<Float> S = VectorDenseLoops.S;
  private static final int L = S.length();

  private VectorDepthwise() {}

  static void slide(DepthwiseRow t) {
    for (int channel = 0; channel < t.channels; channel += L) {
      if (t.rowOffsets.length == 3) {
        slide3(t, Math.min(channel, t.channels - L));
      } else {
        slide5(t, Math.min(channel, t.channels - L));
      }
    }
  }

  private static void slide3(DepthwiseRow t, int channel) {
    int channels = t.channels;
    float[] filter = t.filter;
    FloatVector w00 = FloatVector.fromArray(S, filter, channel);
    FloatVector w01 = FloatVector.fromArray(S, filter, channel + channels);
    FloatVector w02 = FloatVector.fromArray(S, filter, channel + 2 * channels);
    FloatVector w10 = FloatVector.fromArray(S, filter, channel + 3 * channels);
    FloatVector w11 = FloatVector.fromArray(S, filter, channel + 4 * channels);
    FloatVector w12 = FloatVector.fromArray(S, filter, channel + 5 * channels);
    FloatVector w20 = FloatVector.fromArray(S, filter, channel + 6 * channels);
    FloatVector w21 = FloatVector.fromArray(S, filter, channel + 7 * channels);
    FloatVector w22 = FloatVector.fromArray(S, filter, channel + 8 * channels);
    FloatVector bias = FloatVector.fromArray(S, t.bias, channel);
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    FloatVector sum0 = bias;
    FloatVector sum1 = bias;
    float[] y = t.y;
    float[] row0 = t.rows[0];
    int first0 = t.rowOffsets[0] + channel;
    float[] row1 = t.rows[1];
    int first1 = t.rowOffsets[1] + channel;
    float[] row2 = t.rows[2];
    int first2 = t.rowOffsets[2] + channel;
    int out = t.yOffset + channel;
    int shift = t.stride - 1;
    int start = t.firstStart;
    for (int end = t.lastInside, at = 0; start <= end; start++, at += channels) {
      FloatVector x0 = FloatVector.fromArray(S, row0, first0 + at);
      FloatVector x1 = FloatVector.fromArray(S, row1, first1 + at);
      FloatVector x2 = FloatVector.fromArray(S, row2, first2 + at);
      FloatVector done = x2.fma(w22, x1.fma(w12, x0.fma(w02, sum1)));
      sum1 = x2.fma(w21, x1.fma(w11, x0.fma(w01, sum0)));
      sum0 = x2.fma(w20, x1.fma(w10, x0.fma(w00, bias)));
      done.blend(low, done.lt(low))
          .blend(high, high.lt(done))
          .intoArray(y, out + ((Math.max(start, 0) + shift) >> shift) * channels);
    }
    for (; start <= t.lastStart; start++) {
      sum1.blend(low, sum1.lt(low))
          .blend(high, high.lt(sum1))
          .intoArray(y, out + ((Math.max(start, 0) + shift) >> shift) * channels);
      sum1 = sum0;
      sum0 = bias;
    }
  }

  private static void slide5(DepthwiseRow t, int channel) {
    int channels = t.channels;
    float[] filter = t.filter;
    FloatVector w00 = FloatVector.fromArray(S, filter, channel);
    FloatVector w01 = FloatVector.fromArray(S, filter, channel + channels);
    FloatVector w02 = FloatVector.fromArray(S, filter, channel + 2 * channels);
    FloatVector w03 = FloatVector.fromArray(S, filter, channel + 3 * channels);
    FloatVector w04 = FloatVector.fromArray(S, filter, channel + 4 * channels);
    FloatVector w10 = FloatVector.fromArray(S, filter, channel + 5 * channels);
    FloatVector w11 = FloatVector.fromArray(S, filter, channel + 6 * channels);
    FloatVector w12 = FloatVector.fromArray(S, filter, channel + 7 * channels);
    FloatVector w13 = FloatVector.fromArray(S, filter, channel + 8 * channels);
    FloatVector w14 = FloatVector.fromArray(S, filter, channel + 9 * channels);
    FloatVector w20 = FloatVector.fromArray(S, filter, channel + 10 * channels);
    FloatVector w21 = FloatVector.fromArray(S, filter, channel + 11 * channels);
    FloatVector w22 = FloatVector.fromArray(S, filter, channel + 12 * channels);
    FloatVector w23 = FloatVector.fromArray(S, filter, channel + 13 * channels);
    FloatVector w24 = FloatVector.fromArray(S, filter, channel + 14 * channels);
    FloatVector w30 = FloatVector.fromArray(S, filter, channel + 15 * channels);
    FloatVector w31 = FloatVector.fromArray(S, filter, channel + 16 * channels);
    FloatVector w32 = FloatVector.fromArray(S, filter, channel + 17 * channels);
    FloatVector w33 = FloatVector.fromArray(S, filter, channel + 18 * channels);
    FloatVector w34 = FloatVector.fromArray(S, filter, channel + 19 * channels);
    FloatVector w40 = FloatVector.fromArray(S, filter, channel + 20 * channels);
    FloatVector w41 = FloatVector.fromArray(S, filter, channel + 21 * channels);
    FloatVector w42 = FloatVector.fromArray(S, filter, channel + 22 * channels);
    FloatVector w43 = FloatVector.fromArray(S, filter, channel + 23 * channels);
    FloatVector w44 = FloatVector.fromArray(S, filter, channel + 24 * channels);
    FloatVector bias = FloatVector.fromArray(S, t.bias, channel);
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    FloatVector sum0 = bias;
    FloatVector sum1 = bias;
    FloatVector sum2 = bias;
    FloatVector sum3 = bias;
    float[] y = t.y;
    float[] row0 = t.rows[0];
    int first0 = t.rowOffsets[0] + channel;
    float[] row1 = t.rows[1];
    int first1 = t.rowOffsets[1] + channel;
    float[] row2 = t.rows[2];
    int first2 = t.rowOffsets[2] + channel;
    float[] row3 = t.rows[3];
    int first3 = t.rowOffsets[3] + channel;
    float[] row4 = t.rows[4];
    int first4 = t.rowOffsets[4] + channel;
    int out = t.yOffset + channel;
    int shift = t.stride - 1;
    int start = t.firstStart;
    for (int end = t.lastInside, at = 0; start <= end; start++, at += channels) {
      FloatVector x0 = FloatVector.fromArray(S, row0, first0 + at);
      FloatVector x1 = FloatVector.fromArray(S, row1, first1 + at);
      FloatVector x2 = FloatVector.fromArray(S, row2, first2 + at);
      FloatVector x3 = FloatVector.fromArray(S, row3, first3 + at);
      FloatVector x4 = FloatVector.fromArray(S, row4, first4 + at);
      FloatVector done = x4.fma(w44, x3.fma(w34, x2.fma(w24, x1.fma(w14, x0.fma(w04, sum3)))));
      sum3 = x4.fma(w43, x3.fma(w33, x2.fma(w23, x1.fma(w13, x0.fma(w03, sum2)))));
      sum2 = x4.fma(w42, x3.fma(w32, x2.fma(w22, x1.fma(w12, x0.fma(w02, sum1)))));
      sum1 = x4.fma(w41, x3.fma(w31, x2.fma(w21, x1.fma(w11, x0.fma(w01, sum0)))));
      sum0 = x4.fma(w40, x3.fma(w30, x2.fma(w20, x1.fma(w10, x0.fma(w00, bias)))));
      done.blend(low, done.lt(low))
          .blend(high, high.lt(done))
          .intoArray(y, out + ((Math.max(start, 0) + shift) >> shift) * channels);
    }
    for (; start <= t.lastStart; start++) {
      sum3.blend(low, sum3.lt(low))
          .blend(high, high.lt(sum3))
          .intoArray(y, out + ((Math.max(start, 0) + shift) >> shift) * channels);
      sum3 = sum2;
      sum2 = sum1;
      sum1 = sum0;
      sum0 = bias;
    }
  }
}
