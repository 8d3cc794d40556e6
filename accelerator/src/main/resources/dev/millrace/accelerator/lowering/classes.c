// Kernels that take scores for classes, or make them.

// The loss of each row, and its gradient. The labels are a row of probabilities for each if
// `label_bytes` is 0, and otherwise the number of its class.
KERNEL cross_entropy(int rows, int length, int lanes, GLOBAL const float* logits,
                     GLOBAL const float* labels, int label_bytes, GLOBAL float* losses,
                     GLOBAL float* gradient) {
  SHARED float totals[GROUP];
  int lane = ITEM % lanes;
  uint row = GROUP_INDEX * (GROUP / lanes) + ITEM / lanes;
  uint end = row < rows ? length : 0;
  uint at = row * length;
  int label = label_bytes > 0 && row < rows ? index_at(labels, label_bytes, row) : -1;

  float most = -INFINITY;
  for (uint k = lane; k < end; k += lanes) most = larger(most, logits[at + k]);
  most = across_lanes(totals, MAXIMUM, most, lane, lanes, 1);
  float sum = 0;
  for (uint k = lane; k < end; k += lanes) sum += exp(logits[at + k] - most);
  sum = across_lanes(totals, SUM, sum, lane, lanes, 1);
  float logarithm = log(sum), loss = 0;
  for (uint k = lane; k < end; k += lanes) {
    float shifted = logits[at + k] - most;
    float wanted = label_bytes == 0 ? labels[at + k] : k == label;
    // Another class adds nothing to a sparse loss, even if its logit is minus infinity.
    if (label_bytes == 0 || k == label) loss += (logarithm - shifted) * wanted;
    gradient[at + k] = flushed(exp(shifted)) / sum - wanted;
  }
  loss = across_lanes(totals, SUM, loss, lane, lanes, 1);
  if (row < rows && lane == 0) losses[row] = loss;
}

// Finds the largest `sign * x` along the middle axis of [outer, length, inner]. The first of equal
// values wins, and NaN never does. A position is written as `words` ints.
KERNEL arg_extreme(int count, int length, int inner, int lanes, float sign, GLOBAL const float* x,
                   int words, GLOBAL int* positions) {
  SHARED float leaders[GROUP];
  SHARED uint places[GROUP];
  int results = GROUP / lanes;
  // Neighbouring items must read neighbouring words: along a row, or else across the columns.
  int spacing = inner == 1 ? 1 : results;
  int lane = ITEM / spacing % lanes;
  uint result = GROUP_INDEX * results + (inner == 1 ? ITEM / lanes : ITEM % results);
  uint end = result < count ? length : 0;
  uint start = result / inner * length * inner + result % inner;

  float leader = -INFINITY;
  uint place = 0;
  for (uint k = lane; k < end; k += lanes) {
    float value = sign * x[start + k * inner];
    if (value > leader) {
      leader = value;
      place = k;
    }
  }
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    leaders[ITEM] = leader;
    places[ITEM] = place;
    BARRIER;
    uint other = ITEM + distance * spacing;
    if (lane < distance &&
        (leaders[other] > leader || (leaders[other] == leader && places[other] < place))) {
      leader = leaders[other];
      place = places[other];
    }
    BARRIER;
  }
  if (result < count && lane == 0) {
    for (int i = 0; i < words; i++) positions[result * words + i] = i == 0 ? place : 0;
  }
}

// The output is [outer, depth, inner], and the indices are [outer, inner].
KERNEL one_hot(int count, Divisor depth, Divisor inner, GLOBAL const void* indices, int index_bytes,
               GLOBAL const float* on, GLOBAL const float* off, GLOBAL float* out) {
  if (INDEX >= count) return;
  uint outer = INDEX;
  int column = peel(&outer, inner);
  int place = peel(&outer, depth);
  int index = index_below(depth.value, indices, index_bytes, outer * inner.value + column);
  out[INDEX] = index == place ? *on : *off;
}
