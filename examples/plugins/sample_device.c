// A device plugin for TensorFlow's C interface: two SAMPLE devices, and a kernel for LeakyRelu.
//
// The "device" is the C heap, and a stream does its work at once. docs/plugins.md says how to build
// it. SAMPLE_TYPE and SAMPLE_OMIT exist to make faulty variants.
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/experimental/stream_executor/stream_executor.h"
#include "tensorflow/c/kernels.h"

#ifndef SAMPLE_TYPE
#define SAMPLE_TYPE "SAMPLE"
#endif

enum { DEVICES = 2, CAPACITY = 1 << 30, ALIGNMENT = 256 };

typedef const SP_Device *Device;
typedef SP_DeviceMemoryBase Block;

// Memory

static void *host_allocate(Device device, uint64_t size) {
  return aligned_alloc(ALIGNMENT, (size / ALIGNMENT + 1) * ALIGNMENT);
}

static void host_free(Device device, void *memory) { free(memory); }

static void allocate(Device device, uint64_t size, int64_t space, Block *block) {
  block->struct_size = SP_DEVICE_MEMORY_BASE_STRUCT_SIZE;
  block->opaque = size <= CAPACITY ? host_allocate(device, size) : NULL;
  block->size = size;
}

static void deallocate(Device device, Block *block) { free(block->opaque); }

static TF_Bool statistics(Device device, SP_AllocatorStats *stats) { return false; }

static TF_Bool memory_usage(Device device, int64_t *available, int64_t *total) {
  *available = *total = CAPACITY;
  return true;
}

// Streams and events, which have nothing to remember

static void create_stream(Device device, SP_Stream *stream, TF_Status *s) { *stream = malloc(1); }
static void destroy_stream(Device device, SP_Stream stream) { free(stream); }
static void order_streams(Device device, SP_Stream later, SP_Stream first, TF_Status *s) {}
static void poll_stream(Device device, SP_Stream stream, TF_Status *s) {}
static void create_event(Device device, SP_Event *event, TF_Status *s) { *event = malloc(1); }
static void destroy_event(Device device, SP_Event event) { free(event); }
static SE_EventStatus poll_event(Device device, SP_Event event) { return SE_EVENT_COMPLETE; }
static void mark_stream(Device device, SP_Stream stream, SP_Event event, TF_Status *s) {}
static void await_event(Device device, SP_Event event, TF_Status *s) {}
static void await_all(Device device, TF_Status *s) {}

static TF_Bool call_back(Device device, SP_Stream stream, SE_StatusCallbackFn work, void *state) {
  TF_Status *status = TF_NewStatus();
  work(state, status);
  TF_DeleteStatus(status);
  return true;
}

// Copies

static void read_now(Device device, void *to, const Block *from, uint64_t size, TF_Status *s) {
  memcpy(to, from->opaque, size);
}

static void write_now(Device device, Block *to, const void *from, uint64_t size, TF_Status *s) {
  memcpy(to->opaque, from, size);
}

static void queue_read(Device device, SP_Stream stream, void *to, const Block *from, uint64_t size,
                       TF_Status *s) {
  read_now(device, to, from, size, s);
}

static void queue_write(Device device, SP_Stream stream, Block *to, const void *from, uint64_t size,
                        TF_Status *s) {
  write_now(device, to, from, size, s);
}

static void queue_copy(Device device, SP_Stream stream, Block *to, const Block *from, uint64_t size,
                       TF_Status *s) {
  write_now(device, to, from->opaque, size, s);
}

static void fill_bytes(Device device, SP_Stream stream, Block *block, uint8_t byte, uint64_t size,
                       TF_Status *s) {
  memset(block->opaque, byte, size);
}

static void fill_zeros(Device device, SP_Stream stream, Block *block, uint64_t size, TF_Status *s) {
  fill_bytes(device, stream, block, 0, size, s);
}

static void fill_words(Device device, SP_Stream stream, Block *block, uint32_t word, uint64_t size,
                       TF_Status *s) {
  for (uint64_t i = 0; i < size / sizeof word; i++) ((uint32_t *)block->opaque)[i] = word;
}

// The platform

typedef const SP_Platform *Platform;

static void count_devices(Platform platform, int *count, TF_Status *s) { *count = DEVICES; }

static void create_device(Platform platform, SE_CreateDeviceParams *request, TF_Status *s) {
  *request->device = (SP_Device){.struct_size = SP_DEVICE_STRUCT_SIZE,
                                 .ordinal = request->ordinal,
                                 .hardware_name = "Sample device",
                                 .device_vendor = "Millrace"};
}

static void create_device_table(Platform platform, SE_CreateDeviceFnsParams *request,
                                TF_Status *s) {
  request->device_fns->struct_size = SP_DEVICE_FNS_STRUCT_SIZE;
}

static void create_executor(Platform platform, SE_CreateStreamExecutorParams *request,
                            TF_Status *s) {
  *request->stream_executor = (SP_StreamExecutor){
      .struct_size = SP_STREAMEXECUTOR_STRUCT_SIZE,
      .allocate = allocate,
      .deallocate = deallocate,
      .host_memory_allocate = host_allocate,
      .host_memory_deallocate = host_free,
      .get_allocator_stats = statistics,
      .device_memory_usage = memory_usage,
      .create_stream = create_stream,
      .destroy_stream = destroy_stream,
      .create_stream_dependency = order_streams,
      .get_stream_status = poll_stream,
      .create_event = create_event,
      .destroy_event = destroy_event,
      .get_event_status = poll_event,
      .record_event = mark_stream,
      .wait_for_event = mark_stream,
      .memcpy_dtoh = queue_read,
      .memcpy_htod = queue_write,
      .memcpy_dtod = queue_copy,
      .sync_memcpy_dtoh = read_now,
      .sync_memcpy_htod = write_now,
      .block_host_for_event = await_event,
      .synchronize_all_activity = await_all,
      .mem_zero = fill_zeros,
      .memset = fill_bytes,
      .memset32 = fill_words,
      .host_callback = call_back,
  };
#ifdef SAMPLE_OMIT
  request->stream_executor->SAMPLE_OMIT = 0;
#endif
}

static void destroy_device(Platform platform, SP_Device *device) {}
static void destroy_device_table(Platform platform, SP_DeviceFns *table) {}
static void destroy_executor(Platform platform, SP_StreamExecutor *table) {}
static void destroy_platform(SP_Platform *platform) {}
static void destroy_platform_table(SP_PlatformFns *table) {}

void SE_InitPlugin(SE_PlatformRegistrationParams *registration, TF_Status *status) {
  *registration->platform = (SP_Platform){.struct_size = SP_PLATFORM_STRUCT_SIZE,
                                          .name = "SAMPLE_PLATFORM",
                                          .type = SAMPLE_TYPE,
                                          .use_bfc_allocator = true,
                                          .force_memory_growth = true};
  *registration->platform_fns = (SP_PlatformFns){.struct_size = SP_PLATFORM_FNS_STRUCT_SIZE,
                                                 .get_device_count = count_devices,
                                                 .create_device = create_device,
                                                 .destroy_device = destroy_device,
                                                 .create_device_fns = create_device_table,
                                                 .destroy_device_fns = destroy_device_table,
                                                 .create_stream_executor = create_executor,
                                                 .destroy_stream_executor = destroy_executor};
  registration->destroy_platform = destroy_platform;
  registration->destroy_platform_fns = destroy_platform_table;
}

// The kernel. Its state is the attribute alpha.

static void *create_kernel(TF_OpKernelConstruction *context) {
  float *alpha = malloc(sizeof *alpha);
  TF_Status *status = TF_NewStatus();
  TF_OpKernelConstruction_GetAttrFloat(context, "alpha", alpha, status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelConstruction_Failure(context, status);
  TF_DeleteStatus(status);
  return alpha;
}

static void leaky_relu(float alpha, TF_Tensor *x, TF_OpKernelContext *context, TF_Status *status) {
  int rank = TF_NumDims(x);
  int64_t dims[rank + 1];
  for (int axis = 0; axis < rank; axis++) dims[axis] = TF_Dim(x, axis);
  TF_Tensor *y = TF_AllocateOutput(context, 0, TF_FLOAT, dims, rank, TF_TensorByteSize(x), status);
  if (TF_GetCode(status) != TF_OK) return;
  const float *in = TF_TensorData(x);
  float *out = TF_TensorData(y);
  for (int64_t i = 0, count = TF_TensorElementCount(x); i < count; i++) {
    out[i] = in[i] > 0 ? in[i] : in[i] * alpha;
  }
  TF_DeleteTensor(y);
}

static void compute(void *alpha, TF_OpKernelContext *context) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = NULL;
  TF_GetStream(context, status);  // A real device would queue its work there.
  if (TF_GetCode(status) == TF_OK) TF_GetInput(context, 0, &x, status);
  if (TF_GetCode(status) == TF_OK) leaky_relu(*(float *)alpha, x, context, status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelContext_Failure(context, status);
  TF_DeleteTensor(x);
  TF_DeleteStatus(status);
}

void TF_InitKernel(void) {
  TF_Status *status = TF_NewStatus();
  TF_KernelBuilder *builder =
      TF_NewKernelBuilder("LeakyRelu", SAMPLE_TYPE, create_kernel, compute, free);
  TF_KernelBuilder_TypeConstraint(builder, "T", TF_FLOAT, status);
  TF_RegisterKernelBuilder("SampleLeakyRelu", builder, status);
  TF_DeleteStatus(status);
}
