// Reductions, and the ops that normalize rows.

// Reduces [outer, length, inner] to [outer, parts, inner], which has `count` elements.
KERNEL reduce(int count, int length, int inner, int parts, int lanes, int reducer, float divisor,
              GLOBAL const float* x, GLOBAL float* y) {
  SHARED float totals[GROUP];
  int results = GROUP / lanes;
  // Neighbouring items must read neighbouring words: along a row, or else across the columns.
  int lane = inner == 1 ? ITEM % lanes : ITEM / results;
  int slot = inner == 1 ? ITEM / lanes : ITEM % results;
  uint result = GROUP_INDEX * results + slot;
  uint span = ((uint)length + parts - 1) / parts;
  uint first = result / inner % parts * span;
  uint end = result < count ? min(first + span, (uint)length) : 0;
  uint start = result / inner / parts * length * inner + result % inner;

  float total = neutral(reducer);
  for (uint k = first + lane; k < end; k += 4 * lanes) {
    // The loads come first, so that they overlap.
    float values[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      values[i] = k + i * lanes < end ? x[start + (k + i * lanes) * inner] : neutral(reducer);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) total = combine(reducer, total, values[i]);
  }
  total = across_lanes(totals, reducer, total, lane, lanes, inner == 1 ? 1 : results);
  if (result < count && lane == 0) y[result] = total / divisor;
}

// The softmax, or its logarithm, of `mask ? x * scale + bias : fill`. The walk is over the rows.
KERNEL softmax(int rows, int length, int lanes, Sizes sizes, GLOBAL const float* x, Steps steps,
               float scale, int biased, GLOBAL const float* bias, Steps bias_steps, int masked,
               GLOBAL const uchar* mask, Steps mask_steps, float fill, int logarithmic,
               GLOBAL float* y) {
  SHARED float totals[GROUP];
  int lane = ITEM % lanes;
  uint row = GROUP_INDEX * (GROUP / lanes) + ITEM / lanes;
  uint end = row < rows ? length : 0;
  Position position = coordinates(row, sizes);
  int at = locate(position, steps);
  int bias_at = locate(position, bias_steps);
  int mask_at = locate(position, mask_steps);

  float most = -INFINITY;
  for (uint k = lane; k < end; k += lanes) {
    // Each lane reads back only what it has written itself.
    y[at + k] = masked && !mask[mask_at + k] ? fill
                : biased                     ? x[at + k] * scale + bias[bias_at + k]
                                             : x[at + k] * scale;
    most = larger(most, y[at + k]);
  }
  most = across_lanes(totals, MAXIMUM, most, lane, lanes, 1);
  float sum = 0;
  for (uint k = lane; k < end; k += lanes) sum += exp(y[at + k] - most);
  sum = across_lanes(totals, SUM, sum, lane, lanes, 1);
  for (uint k = lane; k < end; k += lanes) {
    float shifted = y[at + k] - most;
    y[at + k] = logarithmic ? shifted - log(sum) : flushed(exp(shifted)) / sum;
  }
}

KERNEL layer_norm(int rows, int length, int lanes, float epsilon, GLOBAL const float* x,
                  GLOBAL const float* gain, GLOBAL const float* bias, GLOBAL float* y,
                  GLOBAL float* means, GLOBAL float* scales) {
  SHARED float totals[GROUP];
  int lane = ITEM % lanes;
  uint row = GROUP_INDEX * (GROUP / lanes) + ITEM / lanes;
  uint end = row < rows ? length : 0;
  uint at = row * length;

  float sum = 0;
  for (uint k = lane; k < end; k += lanes) sum += x[at + k];
  float mean = across_lanes(totals, SUM, sum, lane, lanes, 1) / length;
  float squares = 0;
  for (uint k = lane; k < end; k += lanes) squares += (x[at + k] - mean) * (x[at + k] - mean);
  float scale = 1 / sqrt(across_lanes(totals, SUM, squares, lane, lanes, 1) / length + epsilon);
  for (uint k = lane; k < end; k += lanes) {
    y[at + k] = (x[at + k] - mean) * scale * gain[k] + bias[k];
  }
  if (row < rows && lane == 0) {
    means[row] = mean;
    scales[row] = scale;
  }
}
