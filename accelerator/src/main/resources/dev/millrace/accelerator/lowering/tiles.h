// What the kernels that multiply matrices share. See Tiling.java, which defines DOWN and ACROSS as 4
// or 8. Each item computes so many rows and columns, and a group SIDE times as many of each. The
// operands pass through local memory in slabs of depth SIDE, which are zero beyond the matrices'
// edges. An item loads its cells of the next slabs before it multiplies the present ones, which
// hides the wait for memory.

#define PITCH(share) (share * SIDE + 4)
#define SLAB(name, share) SHARED float4 name[SIDE * PITCH(share) / 4]

// The depth is cut into parts of `span`, and the results of each lie `part_size` after the last's.
typedef struct {
  int rows, columns, depth, span, part_size;
  Divisor across, down, parts;
} Tiling;

// A group's work: its first row and column, its matrix, its depths, and the start of its part.
typedef struct {
  int row, column;
  uint matrix, begin, end;
  int offset;
} Tile;

INLINE Tile own_tile(Tiling t) {
  Tile tile;
  uint rest = GROUP_INDEX;
  tile.column = peel(&rest, t.across) * ACROSS * SIDE;
  tile.row = peel(&rest, t.down) * DOWN * SIDE;
  int part = peel(&rest, t.parts);
  tile.matrix = rest;
  tile.begin = part * t.span;
  tile.end = min(tile.begin + t.span, (uint)t.depth);
  tile.offset = part * t.part_size;
  return tile;
}

// The line and the depth of the i-th of an item's `share` cells. Neighbouring items follow the
// depth if it is `dense` in memory, and else the lines.
INLINE int cell_line(int share, bool dense, int i) {
  return dense ? i * SIDE + ITEM / SIDE : (i * GROUP + ITEM) % (share * SIDE);
}

INLINE int cell_depth(int share, bool dense, int i) {
  return dense ? ITEM % SIDE : (i * GROUP + ITEM) / (share * SIDE);
}

// Loads an item's cells of `count` lines, for the slab that starts at depth k.
#define LOAD_CELLS(cells, share, from, count, line_stride, k, end, depth_stride)                 \
  _Pragma("unroll") for (int i = 0; i < share; i++) {                                            \
    int line = cell_line(share, depth_stride == 1, i);                                           \
    uint depth = k + cell_depth(share, depth_stride == 1, i);                                    \
    cells[i] = line < count && depth < end ? from[line * line_stride + depth * depth_stride] : 0; \
  }

#define SHARE_CELLS(slab, share, cells, dense)                               \
  _Pragma("unroll") for (int i = 0; i < share; i++) {                        \
    int cell = cell_depth(share, dense, i) * PITCH(share) + cell_line(share, dense, i); \
    ((LOCAL float*)slab)[cell] = cells[i];                                   \
  }

// An item's rows and columns come in fours, which are 4 * SIDE apart.
#define OWN_ROW(i) (int)((i / 4 * SIDE + ITEM / SIDE) * 4 + i % 4)
#define OWN_COLUMN(j) (int)((j / 4 * SIDE + ITEM % SIDE) * 4 + j % 4)

INLINE void add_four(float* sums, float a, float4 b) {
  sums[0] = mad(a, b.x, sums[0]);
  sums[1] = mad(a, b.y, sums[1]);
  sums[2] = mad(a, b.z, sums[2]);
  sums[3] = mad(a, b.w, sums[3]);
}

INLINE void accumulate(LOCAL const float4* a, LOCAL const float4* b, float* sums) {
#pragma unroll
  for (int k = 0; k < SIDE; k++) {
#pragma unroll
    for (int i = 0; i < DOWN; i += 4) {
      float4 column = a[k * (PITCH(DOWN) / 4) + i / 4 * SIDE + ITEM / SIDE];
#pragma unroll
      for (int j = 0; j < ACROSS; j += 4) {
        float4 row = b[k * (PITCH(ACROSS) / 4) + j / 4 * SIDE + ITEM % SIDE];
        add_four(sums + i * ACROSS + j, column.x, row);
        add_four(sums + (i + 1) * ACROSS + j, column.y, row);
        add_four(sums + (i + 2) * ACROSS + j, column.z, row);
        add_four(sums + (i + 3) * ACROSS + j, column.w, row);
      }
    }
  }
}

// Declares `sums` and computes them. LOAD(k) fills `a_cells` and `b_cells` for the depth k.
#define MULTIPLY(tile, LOAD, a_is_dense, b_is_dense)                \
  float a_cells[DOWN], b_cells[ACROSS], sums[DOWN * ACROSS] = {0};  \
  LOAD(tile.begin);                                                 \
  for (uint k = tile.begin; k < tile.end; k += SIDE) {              \
    SHARE_CELLS(a_slab, DOWN, a_cells, (a_is_dense))                \
    SHARE_CELLS(b_slab, ACROSS, b_cells, (b_is_dense))              \
    BARRIER;                                                        \
    LOAD(k + SIDE);                                                 \
    accumulate(a_slab, b_slab, sums);                               \
    BARRIER;                                                        \
  }

// Stores an item's part of one row of a tile, which starts at `start` and has `columns` columns.
INLINE void store_row(const float* sums, GLOBAL float* c, int start, int columns, int stride,
                      EPILOGUE_PARAMETERS) {
#pragma unroll
  for (int j = 0; j < ACROSS; j++) {
    if (OWN_COLUMN(j) < columns) {
      int at = start + OWN_COLUMN(j) * stride;
      c[at] = finish(sums[j], at, EPILOGUE);
    }
  }
}
