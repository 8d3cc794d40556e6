// Matrix products, and convolutions as products whose left operand is read from the image in
// place. A group computes TILE by TILE results, and each of its items 4 by 4 that are SIDE apart,
// so that neighbouring items touch neighbouring words. The operands pass through local memory in
// slabs of depth SIDE, which are zero beyond the matrices' edges.

#define TILE (4 * SIDE)
#define PITCH (TILE + 1)

// Loads `count` lines of `depth` values. Neighbouring items follow whichever stride is 1.
INLINE void load_slab(local float* slab, global const float* from, int count, int line_stride,
                      int depth, int depth_stride) {
  for (int i = 0; i < 4; i++) {
    int cell = i * GROUP + get_local_id(0);
    int k = depth_stride == 1 ? cell % SIDE : cell / TILE;
    int line = depth_stride == 1 ? cell / SIDE : cell % TILE;
    slab[k * PITCH + line] =
        line < count && k < depth ? from[line * line_stride + k * depth_stride] : 0.0f;
  }
}

INLINE void accumulate(local const float* a, local const float* b, float4* sums) {
  a += get_local_id(0) / SIDE;
  b += get_local_id(0) % SIDE;
#pragma unroll
  for (int k = 0; k < SIDE * PITCH; k += PITCH) {
    float4 row = (float4)(b[k], b[k + SIDE], b[k + 2 * SIDE], b[k + 3 * SIDE]);
    sums[0] += a[k] * row;
    sums[1] += a[k + SIDE] * row;
    sums[2] += a[k + 2 * SIDE] * row;
    sums[3] += a[k + 3 * SIDE] * row;
  }
}

// Stores an item's part of one row of a tile, which starts at `start` and has `columns` columns.
INLINE void store_row(float4 sums, global float* c, int start, int columns, int stride,
                      EPILOGUE_PARAMETERS) {
  float values[4] = {sums.x, sums.y, sums.z, sums.w};
#pragma unroll
  for (int j = 0; j < 4; j++) {
    int column = get_local_id(0) % SIDE + j * SIDE;
    if (column < columns) {
      int at = start + column * stride;
      c[at] = finish(values[j], at, EPILOGUE);
    }
  }
}

// The walk is over the batch. Each matrix has a stride between its rows (x) and its columns (y).
KERNEL product(int rows, int columns, int depth, int8 sizes, global const float* a, int8 a_steps,
               int2 a_strides, global const float* b, int8 b_steps, int2 b_strides,
               global float* c, int8 c_steps, int2 c_strides, EPILOGUE_PARAMETERS) {
  local float a_slab[SIDE * PITCH], b_slab[SIDE * PITCH];
  uint across = (columns - 1) / TILE + 1;
  uint down = (rows - 1) / TILE + 1;
  uint group = get_group_id(0);
  int first_column = group % across * TILE;
  int first_row = group / across % down * TILE;
  int8 at = coordinates(group / across / down, sizes);
  a += locate(at, a_steps) + first_row * a_strides.x;
  b += locate(at, b_steps) + first_column * b_strides.y;
  int corner = locate(at, c_steps) + first_row * c_strides.x + first_column * c_strides.y;
  rows -= first_row;
  columns -= first_column;

  float4 sums[4] = {(float4)(0), (float4)(0), (float4)(0), (float4)(0)};
  for (uint k = 0; k < depth; k += SIDE) {
    load_slab(a_slab, a + k * a_strides.y, rows, a_strides.x, depth - k, a_strides.y);
    load_slab(b_slab, b + k * b_strides.x, columns, b_strides.y, depth - k, b_strides.x);
    barrier(CLK_LOCAL_MEM_FENCE);
    accumulate(a_slab, b_slab, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int row = get_local_id(0) / SIDE + i * SIDE;
    if (row < rows) {
      store_row(sums[i], c, corner + row * c_strides.x, columns, c_strides.y, EPILOGUE);
    }
  }
}

// For products too thin to fill a tile. The walk is over the results, one for each item.
KERNEL thin_product(int count, int depth, int8 sizes, global const float* a, int8 a_steps,
                    int a_stride, global const float* b, int8 b_steps, int b_stride,
                    global float* c, int8 c_steps, EPILOGUE_PARAMETERS) {
  if (get_global_id(0) >= count) return;
  int8 at = coordinates(get_global_id(0), sizes);
  a += locate(at, a_steps);
  b += locate(at, b_steps);
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[k * a_stride] * b[k * b_stride];
  int result = locate(at, c_steps);
  c[result] = finish(sum, result, EPILOGUE);
}

// A row is a position of an output image, and the depth runs over the taps and then the input
// channels. `channels` and `columns` are the inputs and outputs of one of `groups` groups.
KERNEL convolution(int rows, int columns, int channels, int groups, Window w,
                   global const float* image, global const float* filter, global float* c,
                   EPILOGUE_PARAMETERS) {
  local float a_slab[SIDE * PITCH], b_slab[SIDE * PITCH];
  uint across = (columns - 1) / TILE + 1;
  uint down = (rows - 1) / TILE + 1;
  uint group = get_group_id(0);
  int first_column = group % across * TILE;
  uint first_row = group / across % down * TILE + get_local_id(0) / SIDE;
  int part = group / across / down;
  int filter_stride = groups * columns;
  int first_channel = part * columns + first_column;
  image += part * channels * w.in.channel;
  filter += first_channel;
  columns -= first_column;
  uint positions = w.depth.output * w.height.output * w.width.output;
  uint depth = w.depth.taps * w.height.taps * w.width.taps * channels;

  // An item loads the same four rows of every slab, and stores them too.
  int3 corners[4];
  int images[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    uint row = first_row + i * SIDE;
    corners[i] = first_tap(w, row % positions);
    images[i] = row < rows ? (int)(row / positions) : -1;
  }

  float4 sums[4] = {(float4)(0), (float4)(0), (float4)(0), (float4)(0)};
  for (uint k = 0; k < depth; k += SIDE) {
    uint lane = get_local_id(0) % SIDE;
    uint tap = (k + lane) / channels;
    int channel = (k + lane - tap * channels) * w.in.channel;
    int3 shift = (int3)((int)(tap % w.width.taps * w.width.dilation),
                        (int)(tap / w.width.taps % w.height.taps * w.height.dilation),
                        (int)(tap / w.width.taps / w.height.taps * w.depth.dilation));
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int3 at = corners[i] + shift;
      bool exists = k + lane < depth && images[i] >= 0 && is_inside(w, at);
      a_slab[lane * PITCH + get_local_id(0) / SIDE + i * SIDE] =
          exists ? image[images[i] * w.in.image + input_offset(w, at) + channel] : 0.0f;
    }
    load_slab(b_slab, filter + k * filter_stride, columns, 1, depth - k, filter_stride);
    barrier(CLK_LOCAL_MEM_FENCE);
    accumulate(a_slab, b_slab, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (images[i] >= 0) {
      int position = (first_row + i * SIDE) % positions;
      int start =
          images[i] * w.out.image + position * w.out.position + first_channel * w.out.channel;
      store_row(sums[i], c, start, columns, w.out.channel, EPILOGUE);
    }
  }
}
