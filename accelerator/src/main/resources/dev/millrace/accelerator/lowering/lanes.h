// `lanes` items, a power of two, share each result of a reduction. They take turns along the data,
// and then combine their totals in a tree in local memory.

enum { SUM, PRODUCT, MAXIMUM, MINIMUM };

INLINE float combine(int reducer, float x, float y) {
  return reducer == SUM       ? x + y
         : reducer == PRODUCT ? x * y
         : reducer == MAXIMUM ? larger(x, y)
                              : smaller(x, y);
}

INLINE float neutral(int reducer) {
  return reducer == SUM ? 0 : reducer == PRODUCT ? 1 : reducer == MAXIMUM ? -INFINITY : INFINITY;
}

// Gives each lane the total of all. The lanes of one result are `spacing` items apart.
INLINE float across_lanes(LOCAL float* totals, int reducer, float own, int lane, int lanes,
                          int spacing) {
  int item = ITEM;
  totals[item] = own;
  BARRIER;
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    if (lane < distance) {
      totals[item] = combine(reducer, totals[item], totals[item + distance * spacing]);
    }
    BARRIER;
  }
  float total = totals[item - lane * spacing];
  BARRIER;
  return total;
}
