// The words of common.h's dialect, in OpenCL C.

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(SIDE * SIDE, 1, 1))) void
#define INLINE __attribute__((always_inline))
#define GLOBAL global
#define LOCAL local
#define SHARED local
#define ITEM ((uint)get_local_id(0))
#define GROUP_INDEX ((uint)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

typedef long i64;
typedef ulong u64;

#define as_i64 as_long
#define as_u64 as_ulong
#define convert_i64_sat convert_long_sat
