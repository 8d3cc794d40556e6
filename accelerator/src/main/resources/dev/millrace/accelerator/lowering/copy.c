// Kernels that move data. The host defines WORD, an unsigned type of the elements' size.

// An item moves this many elements, a group's size apart, so that its loads overlap.
#define SHARE 4
#define NTH(i) ((GROUP_INDEX * SHARE + i) * GROUP + ITEM)

KERNEL fill(int count, uint bits, GLOBAL uint* to) {
#pragma unroll
  for (int i = 0; i < SHARE; i++) {
    if (NTH(i) < count) to[NTH(i)] = bits;
  }
}

KERNEL copy(int count, Sizes sizes, GLOBAL const WORD* from, Steps from_steps, GLOBAL WORD* to,
            Steps to_steps) {
  WORD values[SHARE];
#pragma unroll
  for (int i = 0; i < SHARE; i++) {
    if (NTH(i) < count) values[i] = from[locate(coordinates(NTH(i), sizes), from_steps)];
  }
#pragma unroll
  for (int i = 0; i < SHARE; i++) {
    if (NTH(i) < count) to[locate(coordinates(NTH(i), sizes), to_steps)] = values[i];
  }
}

#define TILE (2 * SIDE)

// Copies matrices whose rows are adjacent in the source, and whose columns are adjacent in the
// target. A tile passes through local memory, so that both sides are coalesced; its extra column
// spreads a column over the banks.
KERNEL transpose(int rows, int columns, Sizes sizes, GLOBAL const WORD* from, Steps from_steps,
                 int column_stride, GLOBAL WORD* to, Steps to_steps, int row_stride) {
  SHARED WORD tile[TILE][TILE + 1];
  uint across = (columns - 1) / TILE + 1;
  uint down = (rows - 1) / TILE + 1;
  int first_column = GROUP_INDEX % across * TILE;
  int first_row = GROUP_INDEX / across % down * TILE;
  Position at = coordinates(GROUP_INDEX / across / down, sizes);
  from += locate(at, from_steps) + first_row + first_column * column_stride;
  to += locate(at, to_steps) + first_row * row_stride + first_column;
  rows -= first_row;
  columns -= first_column;

  for (int i = 0; i < TILE * TILE / GROUP; i++) {
    int cell = i * GROUP + ITEM;
    int row = cell % TILE, column = cell / TILE;
    if (row < rows && column < columns) tile[row][column] = from[row + column * column_stride];
  }
  BARRIER;
  for (int i = 0; i < TILE * TILE / GROUP; i++) {
    int cell = i * GROUP + ITEM;
    int row = cell / TILE, column = cell % TILE;
    if (row < rows && column < columns) to[row * row_stride + column] = tile[row][column];
  }
}

// The source is [batch, outer, limit, inner] and the indices are [batch, picks].
KERNEL gather(int count, GLOBAL const WORD* from, GLOBAL const void* indices, int index_bytes,
              GLOBAL WORD* to, Divisor outer, int limit, Divisor picks, Divisor inner) {
  if (INDEX >= count) return;
  uint table = INDEX;
  int column = peel(&table, inner);
  int pick = peel(&table, picks);
  int index = index_at(indices, index_bytes, quotient(table, outer) * picks.value + pick);
  to[INDEX] = from[(table * limit + index) * inner.value + column];
}
