// Work that adds up the rows of a matrix. A group takes neighbouring columns, so that its reads are
// coalesced, and one part of the rows, which the `lanes` items of a column take in turns. See
// Columns.java.

typedef struct {
  int rows, columns, lanes, span;
} Columns;

// An item's work: the rows from `first` up to `end`, in steps of `lanes`. Beyond the last column
// there are none. `cell` is the place of its column and part in a matrix of all parts' results.
typedef struct {
  uint column, lane, first, end, cell;
} Share;

INLINE Share share_of(Columns c) {
  uint width = GROUP / c.lanes;
  uint across = (c.columns + width - 1) / width;
  uint part = GROUP_INDEX / across;
  Share s;
  s.column = GROUP_INDEX % across * width + ITEM % width;
  s.lane = ITEM / width;
  s.first = part * c.span + s.lane;
  s.end = s.column < c.columns ? min((part + 1) * c.span, (uint)c.rows) : 0;
  s.cell = part * c.columns + s.column;
  return s;
}

// Tells whether this is the item that stores its column's result.
INLINE bool stores(Columns c, Share s) { return s.lane == 0 && s.column < c.columns; }

INLINE float column_sum(LOCAL float* totals, Columns c, Share s, float own) {
  return across_lanes(totals, SUM, own, s.lane, c.lanes, GROUP / c.lanes);
}
