// Batch normalization of [rows, channels]. Each direction reads the data twice: for sums over parts
// of the rows, which a small kernel turns into coefficients, and to apply those.

// The elements that an item loads before it uses any, so that the loads overlap.
#define BATCH 8
#define NTH(i) ((GROUP_INDEX * BATCH + i) * GROUP + ITEM)

// Items beyond the end load the last element, since a branch would make each load wait its turn.
#define LOADED(i) min(NTH(i), (uint)count - 1)

// `spread` is the sum of squared distances from the mean. Merging moments in this form (Chan, Golub
// and LeVeque) needs one pass, and stays accurate when the mean is far from zero.
typedef struct {
  float count, sum, spread;
} Moments;

INLINE float mean_of(Moments m) { return m.sum / fmax(m.count, 1.0f); }

INLINE Moments merged(Moments a, Moments b) {
  float gap = mean_of(a) - mean_of(b);
  float weight = a.count * b.count / fmax(a.count + b.count, 1.0f);
  Moments both = {a.count + b.count, a.sum + b.sum, a.spread + b.spread + gap * (gap * weight)};
  return both;
}

INLINE Moments column_moments(LOCAL float* totals, Columns c, Share s, Moments own) {
  Moments all;
  all.count = column_sum(totals, c, s, own.count);
  all.sum = column_sum(totals, c, s, own.sum);
  float gap = mean_of(own) - mean_of(all);
  all.spread = column_sum(totals, c, s, own.spread + gap * (gap * own.count));
  return all;
}

KERNEL part_moments(GLOBAL const float* x, GLOBAL Moments* parts, Columns c) {
  SHARED float totals[GROUP];
  Share s = share_of(c);
  Moments own = {0, 0, 0};
  for (uint row = s.first; row < s.end; row += BATCH * c.lanes) {
    float values[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      values[i] = row + i * c.lanes < s.end ? x[(row + i * c.lanes) * c.columns + s.column] : 0;
    }
    Moments batch = {0, 0, 0};
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      batch.count += row + i * c.lanes < s.end;
      batch.sum += values[i];
    }
    float mean = mean_of(batch);
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (i < batch.count) batch.spread = mad(values[i] - mean, values[i] - mean, batch.spread);
    }
    own = merged(own, batch);
  }
  Moments all = column_moments(totals, c, s, own);
  if (stores(c, s)) parts[s.cell] = all;
}

// The estimates are not read if `factor` is 1, since they may be empty then.
KERNEL batch_statistics(GLOBAL const Moments* parts, float factor, GLOBAL const float* old_mean,
                        GLOBAL const float* old_variance, GLOBAL float* new_mean,
                        GLOBAL float* new_variance, GLOBAL float* mean, GLOBAL float* variance,
                        Columns c) {
  SHARED float totals[GROUP];
  Share s = share_of(c);
  Moments own = {0, 0, 0};
  for (uint row = s.first; row < s.end; row += c.lanes) {
    own = merged(own, parts[row * c.columns + s.column]);
  }
  Moments all = column_moments(totals, c, s, own);
  if (!stores(c, s)) return;
  uint at = s.column;
  float average = all.sum / all.count, biased = all.spread / all.count;
  float unbiased = biased * (all.count / fmax(all.count - 1, 1.0f));
  mean[at] = average;
  variance[at] = biased;
  new_mean[at] = factor * average + (factor == 1 ? 0 : (1 - factor) * old_mean[at]);
  new_variance[at] = factor * unbiased + (factor == 1 ? 0 : (1 - factor) * old_variance[at]);
}

// It also zeroes the op's last output, a scalar, which saves a launch.
KERNEL standardize(int count, Divisor channels, float epsilon, GLOBAL const float* x,
                   GLOBAL const float* gain, GLOBAL const float* bias, GLOBAL const float* mean,
                   GLOBAL const float* variance, GLOBAL float* y, GLOBAL float* reserve) {
  if (INDEX == 0) *reserve = 0;
  if (count == 0) return;
  float values[BATCH];
#pragma unroll
  for (int i = 0; i < BATCH; i++) {
    uint from = LOADED(i), row = from;
    int at = peel(&row, channels);
    values[i] = mad(x[from] - mean[at], gain[at] * rsqrt(variance[at] + epsilon), bias[at]);
  }
#pragma unroll
  for (int i = 0; i < BATCH; i++) {
    if (NTH(i) < count) y[NTH(i)] = values[i];
  }
}

// Of the output's gradient, and of its products with the centered input.
typedef struct {
  float sum, products;
} Sums;

// The input's gradient is (dy - center + (x - mean) * slope) * scale.
typedef struct {
  float mean, center, slope, scale;
} __attribute__((aligned(16))) Coefficients;

KERNEL part_sums(GLOBAL const float* dy, GLOBAL const float* x, GLOBAL const float* mean,
                 GLOBAL Sums* parts, Columns c) {
  SHARED float totals[GROUP];
  Share s = share_of(c);
  float center = s.column < c.columns ? mean[s.column] : 0;
  Sums own = {0, 0};
  for (uint row = s.first; row < s.end; row += BATCH * c.lanes) {
    float gradients[BATCH], centered[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      uint at = (row + i * c.lanes) * c.columns + s.column;
      gradients[i] = row + i * c.lanes < s.end ? dy[at] : 0;
      centered[i] = row + i * c.lanes < s.end ? x[at] - center : 0;
    }
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      own.sum += gradients[i];
      own.products = mad(gradients[i], centered[i], own.products);
    }
  }
  own.sum = column_sum(totals, c, s, own.sum);
  own.products = column_sum(totals, c, s, own.products);
  if (stores(c, s)) parts[s.cell] = own;
}

KERNEL channel_gradients(GLOBAL const Sums* parts, float rows, float epsilon,
                         GLOBAL const float* gain, GLOBAL const float* mean,
                         GLOBAL const float* variance, GLOBAL float* gain_gradient,
                         GLOBAL float* bias_gradient, GLOBAL Coefficients* coefficients,
                         Columns c) {
  SHARED float totals[GROUP];
  Share s = share_of(c);
  Sums own = {0, 0};
  for (uint row = s.first; row < s.end; row += c.lanes) {
    own.sum += parts[row * c.columns + s.column].sum;
    own.products += parts[row * c.columns + s.column].products;
  }
  float sum = column_sum(totals, c, s, own.sum);
  float products = column_sum(totals, c, s, own.products);
  if (!stores(c, s)) return;
  uint at = s.column;
  float squared = variance[at] + epsilon;
  gain_gradient[at] = products / sqrt(squared);
  bias_gradient[at] = sum;
  Coefficients k = {mean[at], sum / rows, -products / rows / squared, gain[at] / sqrt(squared)};
  coefficients[at] = k;
}

// Outside training the statistics do not depend on the input, which leaves only the scale.
KERNEL input_gradient(int count, Divisor channels, int training, GLOBAL const float* dy,
                      GLOBAL const float* x, GLOBAL const Coefficients* coefficients,
                      GLOBAL float* dx) {
  float values[BATCH];
#pragma unroll
  for (int i = 0; i < BATCH; i++) {
    uint from = LOADED(i), row = from;
    Coefficients k = coefficients[peel(&row, channels)];
    float own = dy[from], centered = x[from] - k.mean;
    values[i] = (training ? mad(centered, k.slope, own - k.center) : own) * k.scale;
  }
#pragma unroll
  for (int i = 0; i < BATCH; i++) {
    if (NTH(i) < count) dx[NTH(i)] = values[i];
  }
}
