// TensorFlow's stateless random numbers, from the Philox 4x32-10 generator (Salmon et al., 2011).
// An item makes the four results of one block. The CPU's Philox.java and Words.java do the same.

typedef struct {
  uint word[4];
} Block;

// Returns the block that is `index` further on than the 128-bit counter.
INLINE Block philox(u64 key, u64 counter_low, u64 counter_high, u64 index) {
  u64 low = counter_low + index, high = counter_high + (low < index);
  uint c0 = (uint)low, c1 = (uint)(low >> 32), c2 = (uint)high, c3 = (uint)(high >> 32);
  uint k0 = (uint)key, k1 = (uint)(key >> 32);
#pragma unroll
  for (int i = 0; i < 10; i++) {
    u64 p0 = (u64)c0 * 0xD2511F53u, p1 = (u64)c2 * 0xCD9E8D57u;
    c0 = (uint)(p1 >> 32) ^ c1 ^ k0;
    c1 = (uint)p1;
    c2 = (uint)(p0 >> 32) ^ c3 ^ k1;
    c3 = (uint)p0;
    k0 += 0x9E3779B9u;
    k1 += 0xBB67AE85u;
  }
  Block block = {{c0, c1, c2, c3}};
  return block;
}

// Scrambles a seed of two integers, so that similar seeds give unrelated streams.
KERNEL scramble(GLOBAL const int* seed, int seed_bytes, GLOBAL u64* key, GLOBAL u64* counter) {
  if (INDEX > 0) return;
  i64 low = seed_bytes == 8 ? ((GLOBAL const i64*)seed)[0] : seed[0];
  i64 high = seed_bytes == 8 ? ((GLOBAL const i64*)seed)[1] : seed[1];
  Block mixed = philox(0x02461e293ec8f720, low, high, 0);
  *key = mixed.word[0] | (u64)mixed.word[1] << 32;
  counter[0] = 0;
  counter[1] = mixed.word[2] | (u64)mixed.word[3] << 32;
}

// Aligned, so that an item stores its four results at once.
typedef struct {
  float value[4];
} __attribute__((aligned(16))) Draws;

INLINE Draws uniform_draws(GLOBAL const u64* key, GLOBAL const u64* counter, u64 index) {
  Block block = philox(*key, counter[0], counter[1], index);
  Draws draws;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    draws.value[i] = as_float(0x3f800000 | (block.word[i] & 0x7fffff)) - 1;
  }
  return draws;
}

// The Box-Muller transform, whose logarithm is kept finite.
INLINE Draws normal_draws(GLOBAL const u64* key, GLOBAL const u64* counter, u64 index) {
  Draws draws = uniform_draws(key, counter, index);
#pragma unroll
  for (int i = 0; i < 4; i += 2) {
    float radius = sqrt(-2 * log(fmax(draws.value[i], 1e-7f)));
    // Two pi is split in two, which rounds the product as the CPU's float64 does.
    float angle = fma(draws.value[i + 1], 0x1.921fb6p2f, draws.value[i + 1] * -0x1.777a5cp-23f);
    draws.value[i] = radius * sin(angle);
    draws.value[i + 1] = radius * cos(angle);
  }
  return draws;
}

INLINE void store(int count, Draws draws, GLOBAL float* out) {
  uint first = 4 * INDEX;
  if (first + 4 <= count) {
    ((GLOBAL Draws*)out)[INDEX] = draws;
    return;
  }
#pragma unroll
  for (int i = 0; i < 3; i++) {
    if (first + i < count) out[first + i] = draws.value[i];
  }
}

KERNEL draw_uniform(int count, GLOBAL const u64* key, GLOBAL const u64* counter, GLOBAL float* out) {
  store(count, uniform_draws(key, counter, INDEX), out);
}

KERNEL draw_normal(int count, GLOBAL const u64* key, GLOBAL const u64* counter, GLOBAL float* out) {
  store(count, normal_draws(key, counter, INDEX), out);
}

// Each item has 256 blocks to itself, and skips the draws that are 2 or more from zero.
KERNEL draw_truncated(int count, GLOBAL const u64* key, GLOBAL const u64* counter,
                      GLOBAL float* out) {
  uint at = 4 * INDEX, end = min(at + 4, (uint)count);
  for (u64 index = (u64)INDEX * 256; at < end; index++) {
    Draws draws = normal_draws(key, counter, index);
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (at < end && fabs(draws.value[i]) < 2) out[at++] = draws.value[i];
    }
  }
}
