// The gradients of window.c's kernels. An item gathers what one element of the image receives, so
// no two items write to one place and the sums have a fixed order.

// Finds the offset of each window's first maximum.
KERNEL pool_winners(int count, Window w, GLOBAL const float* image, GLOBAL int* winners) {
  if (INDEX >= count) return;
  int channel;
  Pixel p = pixel_of_element(w, INDEX, &channel);
  int start = p.image * w.in.image + channel * w.in.channel;
  Point to = {min(p.corner.x + (int)w.width.taps.value, w.width.input),
              min(p.corner.y + (int)w.height.taps.value, w.height.input),
              min(p.corner.z + (int)w.depth.taps.value, w.depth.input)};
  int winner = -1;
  float best = 0;
  Point at;
  for (at.z = max(p.corner.z, 0); at.z < to.z; at.z++) {
    for (at.y = max(p.corner.y, 0); at.y < to.y; at.y++) {
      for (at.x = max(p.corner.x, 0); at.x < to.x; at.x++) {
        int offset = start + input_offset(w, at);
        float value = image[offset];
        if (winner < 0 || value > best) {
          winner = offset;
          best = value;
        }
      }
    }
  }
  winners[INDEX] = winner;
}

// The functions below take a backward window, whose input is the pooled gradient and whose output
// is the image's. A pixel's corner is then its position in the padded image.

INLINE int first_window(int corner, Axis axis) {
  int gap = corner - (int)axis.taps.value;
  return gap < 0 ? 0 : quotient(gap, axis.spread) + 1;
}

INLINE int last_window(int corner, Axis axis) {
  return min((int)quotient(corner, axis.spread), axis.input - 1);
}

// Returns how many of a window's taps lie on the image.
INLINE int taps_inside(int window, Axis axis) {
  int start = window * axis.spread.value + axis.before;
  return min(start + (int)axis.taps.value, (int)axis.output.value) - max(start, 0);
}

// Which of a window's elements get its gradient. See PoolingGradients.java.
enum { TO_ALL_EVENLY, TO_WINNER, TO_ALL_MAXIMA };

// How close to a maximum TensorFlow's gradient for volumes takes a value to be equal to it.
#define TIE 1e-5f

// `maxima` holds the winners for TO_WINNER, and the pooled values for TO_ALL_MAXIMA.
KERNEL pool_gradient(int count, int rule, Window w, GLOBAL const float* image,
                     GLOBAL const int* maxima, GLOBAL const float* dy, GLOBAL float* dx) {
  if (INDEX >= count) return;
  int channel;
  Pixel p = pixel_of_element(w, INDEX, &channel);
  int start = p.image * w.in.image + channel * w.in.channel;
  Point from = {first_window(p.corner.x, w.width), first_window(p.corner.y, w.height),
                first_window(p.corner.z, w.depth)};
  Point last = {last_window(p.corner.x, w.width), last_window(p.corner.y, w.height),
                last_window(p.corner.z, w.depth)};
  float sum = 0;
  Point at;
  for (at.z = from.z; at.z <= last.z; at.z++) {
    for (at.y = from.y; at.y <= last.y; at.y++) {
      for (at.x = from.x; at.x <= last.x; at.x++) {
        int window = start + input_offset(w, at);
        float gradient = dy[window];
        if (rule == TO_ALL_EVENLY) {
          sum += gradient / (taps_inside(at.x, w.width) * taps_inside(at.y, w.height) *
                             taps_inside(at.z, w.depth));
        } else if (rule == TO_WINNER ? maxima[window] == INDEX
                                     : fabs(image[INDEX] - as_float(maxima[window])) < TIE) {
          sum += gradient;
        }
      }
    }
  }
  dx[INDEX] = sum;
}

// Returns the output position that has a tap on a position of the padded image, or -1 for none.
INLINE int window_with_tap(int corner, int tap, Axis axis) {
  int start = corner + tap * axis.dilation;
  if (start < 0) return -1;
  uint window = start;
  return peel(&window, axis.spread) == 0 ? (int)window : -1;
}

// For images. Each of their channels gives `multiplier` of the output's.
KERNEL depthwise_image_gradient(int count, int multiplier, Window w, GLOBAL const float* filter,
                                GLOBAL const float* dy, GLOBAL float* dx) {
  if (INDEX >= count) return;
  int channel;
  Pixel p = pixel_of_element(w, INDEX, &channel);
  dy += p.image * w.in.image + channel * multiplier * w.in.channel;
  filter += channel * multiplier;
  float sum = 0;
  for (int y = 0; y < w.height.taps.value; y++) {
    for (int x = 0; x < w.width.taps.value; x++, filter += w.out_channels.value * multiplier) {
      Point at = {window_with_tap(p.corner.x, x, w.width), window_with_tap(p.corner.y, y, w.height),
                  0};
      for (int m = 0; m < multiplier && is_inside(w, at); m++) {
        sum = mad(dy[input_offset(w, at) + m * w.in.channel], filter[m], sum);
      }
    }
  }
  dx[INDEX] = sum;
}

// Takes the forward window. The columns are the filter's elements, and the rows are the output
// positions of the whole batch.
KERNEL depthwise_filter_gradient(Divisor multiplier, Window w, GLOBAL const float* image,
                                 GLOBAL const float* dy, GLOBAL float* parts, Columns c) {
  SHARED float totals[GROUP];
  Share s = share_of(c);
  uint y = s.column;
  int channel = peel(&y, w.out_channels);
  int x = peel(&y, w.width.taps);
  int source = quotient(channel, multiplier) * w.in.channel;
  float sum = 0;
  for (uint row = s.first; row < s.end; row += c.lanes) {
    Pixel p = pixel_at(w, row);
    Point at = {p.corner.x + x * w.width.dilation, p.corner.y + (int)y * w.height.dilation, 0};
    if (is_inside(w, at)) {
      sum = mad(image[p.image * w.in.image + source + input_offset(w, at)],
                dy[output_offset(w, row) + channel * w.out.channel], sum);
    }
  }
  sum = column_sum(totals, c, s, sum);
  if (stores(c, s)) parts[s.cell] = sum;
}
