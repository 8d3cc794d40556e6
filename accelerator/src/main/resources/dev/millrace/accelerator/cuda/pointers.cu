// Kernels that need addresses as data, which OpenCL's buffers are not.

// A group moves this many bytes. See BatchedCopies.java for both numbers.
#define PIECE 16384
#define COPIES 128

// A copy has the groups from the end of the one before it to its own `end`.
struct Copies {
  struct {
    uint source[2], target[2], bytes, end;
  } copy[COPIES];
};

INLINE char* address(const uint* halves) { return (char*)((u64)halves[1] << 32 | halves[0]); }

// Blocks are aligned to more than 16 bytes.
KERNEL copy_many(int count, const __grid_constant__ Copies all) {
  int low = 0;
  for (int high = count - 1; low < high;) {
    int middle = (low + high) / 2;
    if (GROUP_INDEX < all.copy[middle].end) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  uint start = (GROUP_INDEX - (low > 0 ? all.copy[low - 1].end : 0)) * PIECE;
  uint bytes = min(all.copy[low].bytes - start, PIECE);
  const char* __restrict__ source = address(all.copy[low].source) + start;
  char* __restrict__ target = address(all.copy[low].target) + start;
#pragma unroll
  for (int i = 0; i < PIECE / 16 / GROUP; i++) {
    uint word = i * GROUP + ITEM;
    if (word < bytes / 16) ((uint4*)target)[word] = ((const uint4*)source)[word];
  }
  uint rest = bytes / 16 * 16 + ITEM;
  if (rest < bytes) target[rest] = source[rest];
}

// Lists the addresses of a batch of matrices.
KERNEL list_matrices(int count, Sizes sizes, float* first, Steps steps, float** list) {
  if (INDEX < count) list[INDEX] = first + locate(coordinates(INDEX, sizes), steps);
}
