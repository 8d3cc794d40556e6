// Matrix products.

typedef struct {
  int row, column;
} Strides;

// The walk is over the batch.
KERNEL product(Tiling t, GLOBAL float* c, EPILOGUE_PARAMETERS, Sizes sizes, GLOBAL const float* a,
               Steps a_steps, Strides a_strides, GLOBAL const float* b, Steps b_steps,
               Strides b_strides, Steps c_steps, Strides c_strides) {
  SLAB(a_slab);
  SLAB(b_slab);
  Tile tile = own_tile(t);
  Position at = coordinates(tile.matrix, sizes);
  a += locate(at, a_steps) + tile.row * a_strides.row;
  b += locate(at, b_steps) + tile.column * b_strides.column;
  int corner = tile.offset + locate(at, c_steps) + tile.column * c_strides.column;
  int columns = t.columns - tile.column;

#define LOAD_MATRICES(k)                                                                   \
  load_cells(a_cells, a, t.rows - tile.row, a_strides.row, k, tile.end, a_strides.column); \
  load_cells(b_cells, b, columns, b_strides.column, k, tile.end, b_strides.row)
  MULTIPLY(tile, LOAD_MATRICES, a_strides.column == 1, b_strides.row == 1)

#pragma unroll
  for (int i = 0; i < 4; i++) {
    int row = tile.row + OWN_ROW + i;
    if (row < t.rows) {
      store_row(sums + 4 * i, c, corner + row * c_strides.row, columns, c_strides.column, EPILOGUE);
    }
  }
}

// For products too thin to fill a tile. The walk is over the results, one for each item.
KERNEL thin_product(int count, int depth, Sizes sizes, GLOBAL const float* a, Steps a_steps,
                    int a_stride, GLOBAL const float* b, Steps b_steps, int b_stride,
                    GLOBAL float* c, Steps c_steps, EPILOGUE_PARAMETERS) {
  if (INDEX >= count) return;
  Position at = coordinates(INDEX, sizes);
  a += locate(at, a_steps);
  b += locate(at, b_steps);
  float sum = 0;
  for (int k = 0; k < depth; k++) sum = mad(a[k * a_stride], b[k * b_stride], sum);
  int result = locate(at, c_steps);
  c[result] = finish(sum, result, EPILOGUE);
}
