// Kernels that move rows by their numbers. Updates are sorted by the row that they go to, so one
// item makes all changes to an element, in the CPU's order, and no atomic operation is needed.

// Takes one more coordinate of each index into its row number, which is -1 if any is out of range.
KERNEL number_rows(int count, int depth, int axis, int size, GLOBAL const void* indices,
                   int index_bytes, GLOBAL int* rows) {
  if (INDEX >= count) return;
  int outer = axis == 0 ? 0 : rows[INDEX];
  int coordinate = index_below(size, indices, index_bytes, INDEX * depth + axis);
  rows[INDEX] = outer < 0 || coordinate < 0 ? -1 : outer * size + coordinate;
}

KERNEL gather_rows(int count, Divisor width, GLOBAL const int* rows, GLOBAL const float* from,
                   GLOBAL float* to) {
  if (INDEX >= count) return;
  uint pick = INDEX;
  int column = peel(&pick, width);
  to[INDEX] = rows[pick] < 0 ? 0 : from[rows[pick] * width.value + column];
}

// A key holds an update's row above its position, so all keys differ and the sort is stable.
INLINE int row_of(u64 key) { return (int)(key >> 32); }

// Returns the first position in a sorted stretch whose key is not below the given one.
INLINE uint lower_bound(GLOBAL const u64* keys, uint from, uint to, u64 key) {
  while (from < to) {
    uint middle = from + (to - from) / 2;
    if (keys[middle] < key) {
      from = middle + 1;
    } else {
      to = middle;
    }
  }
  return from;
}

// Makes sorted runs of a group's size: a key's place is the number of those below it.
KERNEL sort_runs(int count, GLOBAL const int* rows, GLOBAL u64* sorted) {
  SHARED u64 keys[GROUP];
  u64 key = (u64)(uint)(INDEX < count ? rows[INDEX] : -1) << 32 | INDEX;
  keys[ITEM] = key;
  BARRIER;
  uint place = GROUP_INDEX * GROUP;
  for (int i = 0; i < GROUP; i++) place += keys[i] < key;
  if (INDEX < count) sorted[place] = key;
}

// Merges pairs of sorted runs, whose length is a power of two.
KERNEL merge_runs(int count, uint run, GLOBAL const u64* keys, GLOBAL u64* merged) {
  if (INDEX >= count) return;
  uint own = INDEX & ~(run - 1);
  uint other = min(own ^ run, (uint)count);
  uint below = lower_bound(keys, other, min(other + run, (uint)count), keys[INDEX]) - other;
  merged[(own & ~run) + INDEX - own + below] = keys[INDEX];
}

// In the order of Scatters.java.
enum { REPLACE, ADD, SUBTRACT };

// The updates that an item loads before it uses any, so that the loads overlap.
#define BATCH 8

// There is an item for each element of the updates. Those of a row's first update do the work.
KERNEL scatter_rows(int count, int updates, Divisor width, int rule, GLOBAL const u64* keys,
                    GLOBAL const float* values, GLOBAL float* target) {
  if (INDEX >= count) return;
  uint first = INDEX;
  int column = peel(&first, width);
  int row = row_of(keys[first]);
  if (row < 0 || (first > 0 && row_of(keys[first - 1]) == row)) return;
  uint end = first + 1;
  if (end < updates && row_of(keys[end]) == row) {
    end = lower_bound(keys, end, updates, (u64)(row + 1) << 32);
  }
  target += row * width.value + column;
  values += column;
  if (rule == REPLACE) {
    *target = values[(uint)keys[end - 1] * width.value];
    return;
  }
  float total = *target;
  for (uint k = first; k < end; k += BATCH) {
    float terms[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      terms[i] = values[(uint)keys[min(k + i, end - 1)] * width.value];
    }
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (k + i < end) total += rule == ADD ? terms[i] : -terms[i];
    }
  }
  *target = total;
}
