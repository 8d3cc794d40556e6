// The start of every program. Kernels are written in the C that OpenCL and CUDA share, with no
// arithmetic on vectors, and with these words from each device's dialect.h:
//
//   KERNEL, INLINE      start a kernel, and any other function
//   GLOBAL, LOCAL       qualify a pointer into the device's memory, and into a work-group's
//   SHARED              declares an array of the work-group, at the top of a kernel
//   ITEM, GROUP_INDEX   the number of an item in its group, and of the group
//   BARRIER             waits for the group, whose items must all reach it
//   uchar, ushort, uint, i64, u64, as_TYPE, convert_TYPE_sat, popcount, mul_hi, mad
//                       as in OpenCL C
//
// A product and a sum are never contracted, except in `mad` and `fma`. The host defines SIDE, a
// power of two that fits the device's limits. All grids have one dimension.

#define GROUP (SIDE * SIDE)
#define INDEX (GROUP_INDEX * GROUP + ITEM)

// A positive number, with what it takes to divide by it with a product. See Divisor.java.
typedef struct {
  uint value, multiplier, shift;
} Divisor;

// The dividend is below 2^31.
INLINE uint quotient(uint dividend, Divisor d) {
  return (mul_hi(dividend, d.multiplier) + dividend) >> d.shift;
}

// Divides an index in place, and returns the remainder.
INLINE int peel(uint* index, Divisor d) {
  uint whole = *index;
  *index = quotient(whole, d);
  return whole - *index * d.value;
}

// A walk is up to seven nested loops, the innermost first. See Walk.java. A program may be compiled
// for walks of fewer.
#ifndef LOOPS
#define LOOPS 7
#endif

typedef struct {
  Divisor loop[7];
} Sizes;

// A tensor's stride for each loop, and where it starts.
typedef struct {
  int loop[7], start;
} Steps;

typedef struct {
  int loop[LOOPS];
} Position;

INLINE Position coordinates(uint index, Sizes sizes) {
  Position at;
#pragma unroll
  for (int i = 0; i < LOOPS - 1; i++) at.loop[i] = peel(&index, sizes.loop[i]);
  at.loop[LOOPS - 1] = index;
  return at;
}

INLINE int locate(Position at, Steps steps) {
  int offset = steps.start;
#pragma unroll
  for (int i = 0; i < LOOPS; i++) offset += at.loop[i] * steps.loop[i];
  return offset;
}

// Reads a signed index of 2, 4 or 8 bytes, which the host has checked.
INLINE int index_at(GLOBAL const void* indices, int bytes, uint i) {
  return bytes == 4   ? ((GLOBAL const int*)indices)[i]
         : bytes == 8 ? (int)((GLOBAL const i64*)indices)[i]
                      : ((GLOBAL const short*)indices)[i];
}

// Unlike fmax and fmin, these keep NaN.
INLINE float larger(float x, float y) { return x > y || isnan(x) ? x : y; }
INLINE float smaller(float x, float y) { return x < y || isnan(x) ? x : y; }

// Subnormal numbers count as zero in the same places as on the CPU, whatever the device does.
INLINE float flushed(float x) { return fabs(x) < FLT_MIN ? copysign(0.0f, x) : x; }

// What a product or a convolution does to each sum as it stores it. See Epilogue.java.
#define EPILOGUE_PARAMETERS                                                  \
  int biased, GLOBAL const float* bias, Divisor bias_size, int has_residual, \
      GLOBAL const float* residual, float low, float high
#define EPILOGUE biased, bias, bias_size, has_residual, residual, low, high

INLINE float finish(float sum, uint at, EPILOGUE_PARAMETERS) {
  uint row = at;
  if (biased) sum += bias[peel(&row, bias_size)];
  if (has_residual) sum += residual[at];
  return sum < low ? low : sum > high ? high : sum;
}
