// The words of common.h's dialect, in CUDA C++.

#define KERNEL extern "C" __global__ __launch_bounds__(SIDE * SIDE) void
#define INLINE __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define ITEM threadIdx.x
#define GROUP_INDEX blockIdx.x
#define BARRIER __syncthreads()

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long i64;
typedef unsigned long long u64;

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define FLT_MIN 0x1p-126f

#define REINTERPRETS(To)                                 \
  template <typename From> INLINE To as_##To(From from) { \
    static_assert(sizeof(From) == sizeof(To), "size");   \
    To to;                                               \
    memcpy(&to, &from, sizeof to);                       \
    return to;                                           \
  }
REINTERPRETS(int) REINTERPRETS(uint) REINTERPRETS(float)
REINTERPRETS(i64) REINTERPRETS(u64) REINTERPRETS(double)

// The instructions saturate, but not all of them turn NaN into zero.
INLINE int convert_int_sat(float x) { return isnan(x) ? 0 : __float2int_rz(x); }
INLINE int convert_int_sat(double x) { return isnan(x) ? 0 : __double2int_rz(x); }
INLINE i64 convert_i64_sat(float x) { return isnan(x) ? 0 : __float2ll_rz(x); }
INLINE i64 convert_i64_sat(double x) { return isnan(x) ? 0 : __double2ll_rz(x); }

INLINE int popcount(int x) { return __popc(x); }
INLINE i64 popcount(i64 x) { return __popcll(x); }
INLINE uint mul_hi(uint x, uint y) { return __umulhi(x, y); }
INLINE float mad(float x, float y, float z) { return fmaf(x, y, z); }
