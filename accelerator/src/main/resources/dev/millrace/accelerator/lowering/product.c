// Matrix products.

typedef struct {
  int row, column;
} Strides;

// The walk is over the batch.
KERNEL product(Tiling t, GLOBAL float* c, EPILOGUE_PARAMETERS, Sizes sizes, GLOBAL const float* a,
               Steps a_steps, Strides a_strides, GLOBAL const float* b, Steps b_steps,
               Strides b_strides, Steps c_steps, Strides c_strides) {
  SLAB(a_slab, DOWN);
  SLAB(b_slab, ACROSS);
  Tile tile = own_tile(t);
  Position at = coordinates(tile.matrix, sizes);
  a += locate(at, a_steps) + tile.row * a_strides.row;
  b += locate(at, b_steps) + tile.column * b_strides.column;
  int corner = tile.offset + locate(at, c_steps) + tile.column * c_strides.column;
  int columns = t.columns - tile.column;

#define LOAD_MATRICES(k)                                                                   \
  LOAD_CELLS(a_cells, DOWN, a, t.rows - tile.row, a_strides.row, k, tile.end, a_strides.column); \
  LOAD_CELLS(b_cells, ACROSS, b, columns, b_strides.column, k, tile.end, b_strides.row)
  MULTIPLY(tile, LOAD_MATRICES, a_strides.column == 1, b_strides.row == 1)

#pragma unroll
  for (int i = 0; i < DOWN; i++) {
    int row = tile.row + OWN_ROW(i);
    if (row < t.rows) {
      store_row(sums + i * ACROSS, c, corner + row * c_strides.row, columns, c_strides.column, EPILOGUE);
    }
  }
}
