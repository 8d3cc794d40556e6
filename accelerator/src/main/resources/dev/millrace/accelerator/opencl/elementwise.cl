// Any one function, on operands that broadcast. All items take the same branch, and memory bounds
// the speed, so one program serves every op.

enum { FLOATS, BOOLEANS, PARAMETER };

INLINE float operand(global const float* values, int kind, int at, float parameter) {
  return kind == FLOATS     ? values[at]
         : kind == BOOLEANS ? (float)((global const uchar*)values)[at]
                            : parameter;
}

// `kinds` is for x, y, z and the output. The output may be x.
KERNEL elementwise(int count, int8 sizes, int function, int4 kinds, float parameter,
                   global const float* x, int8 x_steps, global const float* y, int8 y_steps,
                   global const float* z, int8 z_steps, global float* out, int8 out_steps) {
  if (get_global_id(0) >= count) return;
  int8 at = coordinates(get_global_id(0), sizes);
  float value = apply(function, operand(x, kinds.x, locate(at, x_steps), parameter),
                      operand(y, kinds.y, locate(at, y_steps), parameter),
                      operand(z, kinds.z, locate(at, z_steps), parameter));
  if (kinds.w == BOOLEANS) {
    ((global uchar*)out)[locate(at, out_steps)] = value != 0;
  } else {
    out[locate(at, out_steps)] = value;
  }
}
