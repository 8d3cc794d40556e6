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

// A lane keeps the first values that it reads of a row, and reads any others again in each pass.
#define KEPT 8
#define KEEP(READ)                                   \
  float kept[KEPT];                                  \
  _Pragma("unroll") for (int i = 0; i < KEPT; i++) { \
    uint k = lane + i * lanes;                       \
    kept[i] = k < end ? READ : 0;                    \
  }

// Runs a statement for the `value` at each of the lane's positions k.
#define PASS(READ, statement)                                \
  _Pragma("unroll") for (int i = 0; i < KEPT; i++) {         \
    uint k = lane + i * lanes;                               \
    float value = kept[i];                                   \
    if (k < end) statement;                                  \
  }                                                          \
  for (uint k = lane + KEPT * lanes; k < end; k += lanes) {  \
    float value = READ;                                      \
    statement;                                               \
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

#define LOGIT                                                           \
  (masked && !mask[mask_at + k] ? fill                                  \
   : biased                     ? x[at + k] * scale + bias[bias_at + k] \
                                : x[at + k] * scale)
  KEEP(LOGIT)
  float most = -INFINITY;
  PASS(LOGIT, most = larger(most, value))
  most = across_lanes(totals, MAXIMUM, most, lane, lanes, 1);
  float sum = 0;
  PASS(LOGIT, sum += exp(value - most))
  sum = across_lanes(totals, SUM, sum, lane, lanes, 1);
  float log_sum = log(sum);
  PASS(LOGIT, y[at + k] = logarithmic ? value - most - log_sum : flushed(exp(value - most)) / sum)
}

KERNEL layer_norm(int rows, int length, int lanes, float epsilon, GLOBAL const float* x,
                  GLOBAL const float* gain, GLOBAL const float* bias, GLOBAL float* y,
                  GLOBAL float* means, GLOBAL float* scales) {
  SHARED float totals[GROUP];
  int lane = ITEM % lanes;
  uint row = GROUP_INDEX * (GROUP / lanes) + ITEM / lanes;
  uint end = row < rows ? length : 0;
  uint at = row * length;

  KEEP(x[at + k])
  float sum = 0;
  PASS(x[at + k], sum += value)
  float mean = across_lanes(totals, SUM, sum, lane, lanes, 1) / length;
  float squares = 0;
  PASS(x[at + k], squares += (value - mean) * (value - mean))
  float scale = 1 / sqrt(across_lanes(totals, SUM, squares, lane, lanes, 1) / length + epsilon);
  PASS(x[at + k], y[at + k] = (value - mean) * scale * gain[k] + bias[k])
  if (row < rows && lane == 0) {
    means[row] = mean;
    scales[row] = scale;
  }
}
