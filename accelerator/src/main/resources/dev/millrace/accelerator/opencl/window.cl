// Windows over single channels. An item computes one result, in the order of the output's memory,
// so neighbouring items read neighbouring words in either layout.

typedef struct {
  int image, channel;
  int3 corner;
} Site;

INLINE Site site(Window w, uint index, uint channels) {
  uint positions = w.depth.output * w.height.output * w.width.output;
  Site s;
  s.image = index / w.out.image;
  s.channel = index / w.out.channel % channels;
  s.corner = first_tap(w, index / w.out.position % positions);
  return s;
}

// Each input channel gives `multiplier` of the output's `channels`.
KERNEL depthwise(int count, int channels, int multiplier, Window w, global const float* image,
                 global const float* filter, global float* out, EPILOGUE_PARAMETERS) {
  if (get_global_id(0) >= count) return;
  int index = get_global_id(0);
  Site s = site(w, index, channels);
  image += s.image * w.in.image + s.channel / multiplier * w.in.channel;
  int3 dilations = (int3)(w.width.dilation, w.height.dilation, w.depth.dilation);
  float sum = 0;
  for (int z = 0, tap = 0; z < w.depth.taps; z++) {
    for (int y = 0; y < w.height.taps; y++) {
      for (int x = 0; x < w.width.taps; x++, tap++) {
        int3 at = s.corner + (int3)(x, y, z) * dilations;
        if (is_inside(w, at)) sum += image[input_offset(w, at)] * filter[tap * channels + s.channel];
      }
    }
  }
  out[index] = finish(sum, index, EPILOGUE);
}

// Padding counts toward neither a maximum nor an average.
KERNEL pool(int count, int channels, int averages, Window w, global const float* image,
            global float* out) {
  if (get_global_id(0) >= count) return;
  int index = get_global_id(0);
  Site s = site(w, index, channels);
  image += s.image * w.in.image + s.channel * w.in.channel;
  int3 from = max(s.corner, (int3)(0));
  int3 to = min(s.corner + (int3)(w.width.taps, w.height.taps, w.depth.taps),
                (int3)(w.width.input, w.height.input, w.depth.input));
  float total = averages ? 0.0f : -INFINITY;
  for (int z = from.z; z < to.z; z++) {
    for (int y = from.y; y < to.y; y++) {
      for (int x = from.x; x < to.x; x++) {
        float value = image[input_offset(w, (int3)(x, y, z))];
        total = averages ? total + value : larger(total, value);
      }
    }
  }
  int3 taps = to - from;
  out[index] = averages ? total / (taps.x * taps.y * taps.z) : total;
}
