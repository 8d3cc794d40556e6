// What the kernels that multiply matrices share. See Tiling.java. A group computes TILE by TILE
// results, and each of its items 4 by 4. The operands pass through local memory in slabs of depth
// SIDE, which are zero beyond the matrices' edges. An item loads four cells of each slab, and does
// so for the next slabs before it multiplies the present ones, which hides the wait for memory.

#define TILE (4 * SIDE)
#define PITCH (TILE + 4)
#define SLAB(name) SHARED float4 name[SIDE * PITCH / 4]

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
  tile.column = peel(&rest, t.across) * TILE;
  tile.row = peel(&rest, t.down) * TILE;
  int part = peel(&rest, t.parts);
  tile.matrix = rest;
  tile.begin = part * t.span;
  tile.end = min(tile.begin + t.span, (uint)t.depth);
  tile.offset = part * t.part_size;
  return tile;
}

// The line and the depth of an item's i-th cell. Neighbouring items follow the depth if it is
// `dense` in memory, and else the lines.
INLINE int cell_line(bool dense, int i) {
  return dense ? (i * GROUP + ITEM) / SIDE : (i * GROUP + ITEM) % TILE;
}

INLINE int cell_depth(bool dense, int i) {
  return dense ? (i * GROUP + ITEM) % SIDE : (i * GROUP + ITEM) / TILE;
}

// Loads an item's cells of `count` lines, for the slab that starts at depth k.
INLINE void load_cells(float* cells, GLOBAL const float* from, int count, int line_stride, uint k,
                       uint end, int depth_stride) {
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int line = cell_line(depth_stride == 1, i);
    uint depth = k + cell_depth(depth_stride == 1, i);
    cells[i] = line < count && depth < end ? from[line * line_stride + depth * depth_stride] : 0.0f;
  }
}

INLINE void share_cells(LOCAL float4* slab, const float* cells, bool dense) {
#pragma unroll
  for (int i = 0; i < 4; i++) {
    ((LOCAL float*)slab)[cell_depth(dense, i) * PITCH + cell_line(dense, i)] = cells[i];
  }
}

INLINE void add_row(float* sums, float a, float4 b) {
  sums[0] = mad(a, b.x, sums[0]);
  sums[1] = mad(a, b.y, sums[1]);
  sums[2] = mad(a, b.z, sums[2]);
  sums[3] = mad(a, b.w, sums[3]);
}

#define OWN_ROW (ITEM / SIDE * 4)
#define OWN_COLUMN (ITEM % SIDE * 4)

INLINE void accumulate(LOCAL const float4* a, LOCAL const float4* b, float* sums) {
#pragma unroll
  for (int k = 0; k < SIDE; k++) {
    float4 column = a[k * (PITCH / 4) + ITEM / SIDE], row = b[k * (PITCH / 4) + ITEM % SIDE];
    add_row(sums, column.x, row);
    add_row(sums + 4, column.y, row);
    add_row(sums + 8, column.z, row);
    add_row(sums + 12, column.w, row);
  }
}

// Declares `sums` and computes them. LOAD(k) fills `a_cells` and `b_cells` for the depth k.
#define MULTIPLY(tile, LOAD, a_is_dense, b_is_dense)     \
  float a_cells[4], b_cells[4], sums[16] = {0};          \
  LOAD(tile.begin);                                      \
  for (uint k = tile.begin; k < tile.end; k += SIDE) {   \
    share_cells(a_slab, a_cells, a_is_dense);            \
    share_cells(b_slab, b_cells, b_is_dense);            \
    BARRIER;                                             \
    LOAD(k + SIDE);                                      \
    accumulate(a_slab, b_slab, sums);                    \
    BARRIER;                                             \
  }

// Stores an item's part of one row of a tile, which starts at `start` and has `columns` columns.
INLINE void store_row(const float* sums, GLOBAL float* c, int start, int columns, int stride,
                      EPILOGUE_PARAMETERS) {
#pragma unroll
  for (int j = 0; j < 4; j++) {
    if ((int)OWN_COLUMN + j < columns) {
      int at = start + (OWN_COLUMN + j) * stride;
      c[at] = finish(sums[j], at, EPILOGUE);
    }
  }
}
