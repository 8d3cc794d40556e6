// Reads a signed index of 2, 4 or 8 bytes that may have any value. Gives -1 outside [0, limit).
INLINE int index_below(int limit, GLOBAL const void* indices, int bytes, uint i) {
  i64 index = bytes == 8 ? ((GLOBAL const i64*)indices)[i] : index_at(indices, bytes, i);
  return index >= 0 && index < limit ? (int)index : -1;
}
