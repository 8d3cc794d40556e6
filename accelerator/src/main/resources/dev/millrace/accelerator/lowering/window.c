// Windows over single channels. An item computes one result, in the order of the output's memory,
// so neighbouring items read neighbouring words in either layout.

// Each input channel gives `multiplier` of the output's channels.
KERNEL depthwise(int count, Divisor multiplier, Window w, GLOBAL const float* image,
                 GLOBAL const float* filter, GLOBAL float* out, EPILOGUE_PARAMETERS) {
  if (INDEX >= count) return;
  int channel;
  Pixel p = pixel_of_element(w, INDEX, &channel);
  image += p.image * w.in.image + quotient(channel, multiplier) * w.in.channel;
  float sum = 0;
  for (int z = 0, weight = channel; z < w.depth.taps.value; z++) {
    for (int y = 0; y < w.height.taps.value; y++) {
      for (int x = 0; x < w.width.taps.value; x++, weight += w.out_channels.value) {
        Point at = {p.corner.x + x * w.width.dilation, p.corner.y + y * w.height.dilation,
                    p.corner.z + z * w.depth.dilation};
        if (is_inside(w, at)) sum = mad(image[input_offset(w, at)], filter[weight], sum);
      }
    }
  }
  out[INDEX] = finish(sum, INDEX, EPILOGUE);
}

INLINE int end_of_window(int corner, Axis axis) {
  return min(corner + (int)axis.taps.value, axis.input);
}

// Padding counts toward neither a maximum nor an average.
KERNEL pool(int count, int averages, Window w, GLOBAL const float* image, GLOBAL float* out) {
  if (INDEX >= count) return;
  int channel;
  Pixel p = pixel_of_element(w, INDEX, &channel);
  image += p.image * w.in.image + channel * w.in.channel;
  Point from = {max(p.corner.x, 0), max(p.corner.y, 0), max(p.corner.z, 0)};
  Point to = {end_of_window(p.corner.x, w.width), end_of_window(p.corner.y, w.height),
              end_of_window(p.corner.z, w.depth)};
  float total = averages ? 0.0f : -INFINITY;
  Point at;
  for (at.z = from.z; at.z < to.z; at.z++) {
    for (at.y = from.y; at.y < to.y; at.y++) {
      for (at.x = from.x; at.x < to.x; at.x++) {
        float value = image[input_offset(w, at)];
        total = averages ? total + value : larger(total, value);
      }
    }
  }
  out[INDEX] = averages ? total / ((to.x - from.x) * (to.y - from.y) * (to.z - from.z)) : total;
}
