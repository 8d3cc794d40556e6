// How a window moves over a batch of volumes. An image is a volume of depth 1. See Windows.java.

// The input's elements lie `spread` apart, with zeros between them.
typedef struct {
  int input;
  Divisor output, taps;
  int stride, dilation, before;
  Divisor spread;
} Axis;

// The strides of a batch, which say whether its channels come first or last.
typedef struct {
  int image, position, channel;
} Layout;

typedef struct {
  Axis depth, height, width;
  Layout in, out;
  Divisor positions, out_channels;
} Window;

typedef struct {
  int x, y, z;
} Point;

// An output position: its image, and the input's point under its first tap.
typedef struct {
  int image;
  Point corner;
} Pixel;

// Takes the number of an output position in the whole batch.
INLINE Pixel pixel_at(Window w, uint number) {
  Pixel p;
  p.corner.x = peel(&number, w.width.output) * w.width.stride - w.width.before;
  p.corner.y = peel(&number, w.height.output) * w.height.stride - w.height.before;
  p.corner.z = peel(&number, w.depth.output) * w.depth.stride - w.depth.before;
  p.image = number;
  return p;
}

// Returns where the first channel of that position lies in the output.
INLINE int output_offset(Window w, uint number) {
  int position = peel(&number, w.positions);
  return number * w.out.image + position * w.out.position;
}

// Takes the offset of an element of the output, and gives its channel too.
INLINE Pixel pixel_of_element(Window w, uint offset, int* channel) {
  if (w.out.channel == 1) {
    *channel = peel(&offset, w.out_channels);
    return pixel_at(w, offset);
  }
  int position = peel(&offset, w.positions);
  *channel = peel(&offset, w.out_channels);
  return pixel_at(w, offset * w.positions.value + position);
}

INLINE bool is_inside(Window w, Point at) {
  return (uint)at.x < (uint)w.width.input && (uint)at.y < (uint)w.height.input &&
         (uint)at.z < (uint)w.depth.input;
}

INLINE int input_offset(Window w, Point at) {
  return ((at.z * w.height.input + at.y) * w.width.input + at.x) * w.in.position;
}
