// Kernels that move data.

KERNEL copy(int count, int8 sizes, global const float* from, int8 from_steps, global float* to,
            int8 to_steps) {
  if (get_global_id(0) >= count) return;
  int8 at = coordinates(get_global_id(0), sizes);
  to[locate(at, to_steps)] = from[locate(at, from_steps)];
}

#define TILE (2 * SIDE)

// Copies matrices whose rows are adjacent in the source, and whose columns are adjacent in the
// target. A tile passes through local memory, so that both sides are coalesced; its extra column
// spreads a column over the banks.
KERNEL transpose(int rows, int columns, int8 sizes, global const float* from, int8 from_steps,
                 int column_stride, global float* to, int8 to_steps, int row_stride) {
  local float tile[TILE][TILE + 1];
  uint across = (columns - 1) / TILE + 1;
  uint down = (rows - 1) / TILE + 1;
  uint group = get_group_id(0);
  int first_column = group % across * TILE;
  int first_row = group / across % down * TILE;
  int8 at = coordinates(group / across / down, sizes);
  from += locate(at, from_steps) + first_row + first_column * column_stride;
  to += locate(at, to_steps) + first_row * row_stride + first_column;
  rows -= first_row;
  columns -= first_column;

  for (int i = 0; i < TILE * TILE / GROUP; i++) {
    int cell = i * GROUP + get_local_id(0);
    int row = cell % TILE, column = cell / TILE;
    if (row < rows && column < columns) tile[row][column] = from[row + column * column_stride];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < TILE * TILE / GROUP; i++) {
    int cell = i * GROUP + get_local_id(0);
    int row = cell / TILE, column = cell % TILE;
    if (row < rows && column < columns) to[row * row_stride + column] = tile[row][column];
  }
}

// The source is [batch, outer, limit, inner] and the indices, which the host has checked, are
// [batch, picks].
KERNEL gather(int count, global const float* from, global const int* indices, global float* to,
              int outer, int limit, int picks, int inner) {
  if (get_global_id(0) >= count) return;
  uint i = get_global_id(0);
  uint row = i / inner;
  uint table = row / picks;
  int index = indices[table / outer * picks + row % picks];
  to[i] = from[(table * limit + index) * inner + i % inner];
}
