// Several functions in one pass over memory. The host defines WALKS, BUFFERS and STEPS from these
// macros, so each distinct chain is a program, whatever its shapes are. Values are numbered.

#define WALK(n) , int8 steps##n
#define INPUT(n, type) , global const type* in##n
#define OUTPUT(n, type) , global type* out##n
#define LOAD(n) float v##n = in##n[locate(at, steps##n)];
#define STEP(n, function, x, y, z) float v##n = apply(function, v##x, v##y, v##z);
#define STORE(n) out##n[result] = v##n;

KERNEL chain(int count, int8 sizes, int8 result_steps WALKS BUFFERS) {
  if (get_global_id(0) >= count) return;
  int8 at = coordinates(get_global_id(0), sizes);
  int result = locate(at, result_steps);
  STEPS
}
