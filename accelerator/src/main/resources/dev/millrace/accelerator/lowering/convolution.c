// Convolutions, as products with the matrix of an image's patches, which is read from the image in
// place. That matrix has a row for each output position, and a column for each tap and each of the
// `channels` of one group. A tile's matrix is its group.

// A column of the patches.
typedef struct {
  Point shift;
  int channel_offset;
} Tap;

INLINE Tap tap_at(Window w, Divisor channels, uint column) {
  Tap tap;
  tap.channel_offset = peel(&column, channels) * w.in.channel;
  tap.shift.x = peel(&column, w.width.taps) * w.width.dilation;
  tap.shift.y = peel(&column, w.height.taps) * w.height.dilation;
  tap.shift.z = column * w.depth.dilation;
  return tap;
}

INLINE float patch(Window w, GLOBAL const float* image, Pixel p, Tap tap) {
  Point at = {p.corner.x + tap.shift.x, p.corner.y + tap.shift.y, p.corner.z + tap.shift.z};
  return is_inside(w, at) ? image[p.image * w.in.image + input_offset(w, at) + tap.channel_offset]
                          : 0.0f;
}

// An item's cells are one column of the same rows in every slab.
INLINE void load_patches(float* cells, Window w, GLOBAL const float* image, const Pixel* pixels,
                         int rows, Divisor channels, uint k, uint end) {
  uint column = k + cell_depth(DOWN, true, 0);
  Tap tap = tap_at(w, channels, column);
#pragma unroll
  for (int i = 0; i < DOWN; i++) {
    cells[i] = column < end && cell_line(DOWN, true, i) < rows ? patch(w, image, pixels[i], tap) : 0.0f;
  }
}

// The patches times the filter.
KERNEL convolution(Tiling t, GLOBAL float* out, EPILOGUE_PARAMETERS, Window w, Divisor channels,
                   GLOBAL const float* image, GLOBAL const float* filter) {
  SLAB(a_slab, DOWN);
  SLAB(b_slab, ACROSS);
  Tile tile = own_tile(t);
  int first_channel = tile.matrix * t.columns + tile.column;
  int columns = t.columns - tile.column;
  image += tile.matrix * channels.value * w.in.channel;
  filter += first_channel;
  Pixel pixels[DOWN];
#pragma unroll
  for (int i = 0; i < DOWN; i++) pixels[i] = pixel_at(w, tile.row + cell_line(DOWN, true, i));

#define LOAD_FORWARD(k)                                                              \
  load_patches(a_cells, w, image, pixels, t.rows - tile.row, channels, k, tile.end); \
  LOAD_CELLS(b_cells, ACROSS, filter, columns, 1, k, tile.end, w.out_channels.value)
  MULTIPLY(tile, LOAD_FORWARD, true, w.out_channels.value == 1)

#pragma unroll
  for (int i = 0; i < DOWN; i++) {
    int row = tile.row + OWN_ROW(i);
    if (row < t.rows) {
      int start = tile.offset + output_offset(w, row) + first_channel * w.out.channel;
      store_row(sums + i * ACROSS, out, start, columns, w.out.channel, EPILOGUE);
    }
  }
}

// The depth is the output positions.
INLINE void load_positions(float* a_cells, float* b_cells, Window w, GLOBAL const float* image,
                           const Tap* taps, int rows, GLOBAL const float* gradient, int columns,
                           uint k, uint end) {
#pragma unroll
  for (int i = 0; i < DOWN; i++) {
    uint number = k + cell_depth(DOWN, false, i);
    int line = cell_line(DOWN, false, i);
    a_cells[i] = number < end && line < rows ? patch(w, image, pixel_at(w, number), taps[i]) : 0.0f;
  }
#pragma unroll
  for (int i = 0; i < ACROSS; i++) {
    uint number = k + cell_depth(ACROSS, false, i);
    int line = cell_line(ACROSS, false, i);
    bool exists = number < end && line < columns;
    b_cells[i] = exists ? gradient[output_offset(w, number) + line * w.out.channel] : 0.0f;
  }
}

// The transposed patches times the output's gradient.
KERNEL filter_gradient(Tiling t, GLOBAL float* filter, EPILOGUE_PARAMETERS, Window w,
                       Divisor channels, GLOBAL const float* image, GLOBAL const float* gradient) {
  SLAB(a_slab, DOWN);
  SLAB(b_slab, ACROSS);
  Tile tile = own_tile(t);
  int first_channel = tile.matrix * t.columns + tile.column;
  int columns = t.columns - tile.column;
  image += tile.matrix * channels.value * w.in.channel;
  gradient += first_channel * w.out.channel;
  Tap taps[DOWN];
#pragma unroll
  for (int i = 0; i < DOWN; i++) taps[i] = tap_at(w, channels, tile.row + cell_line(DOWN, false, i));

#define LOAD_BACKWARD(k) \
  load_positions(a_cells, b_cells, w, image, taps, t.rows - tile.row, gradient, columns, k, tile.end)
  MULTIPLY(tile, LOAD_BACKWARD, false, false)

#pragma unroll
  for (int i = 0; i < DOWN; i++) {
    int row = tile.row + OWN_ROW(i);
    if (row < t.rows) {
      int start = tile.offset + row * w.out_channels.value + first_channel;
      store_row(sums + i * ACROSS, filter, start, columns, 1, EPILOGUE);
    }
  }
}
