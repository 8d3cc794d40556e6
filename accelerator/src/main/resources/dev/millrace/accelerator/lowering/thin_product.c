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
