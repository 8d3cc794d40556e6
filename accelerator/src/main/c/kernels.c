// tf_tensor.h, kernels.h and kernels_experimental.h. Java has a function for each name.
#include <string.h>

#include "host.h"

typedef struct {
  const char *data;
  size_t length;
} StringView;

static StringView view(Ref address) {
  const char *text = address ? (const char *)address : "";
  return (StringView){text, strlen(text)};
}

// Tensors: TensorFunctions.java

size_t TF_DataTypeSize(int dtype) { return FORWARD(NULL, dtype); }
size_t TF_TensorDefaultAlignment(void) { return FORWARD(NULL, 0); }
Ref TF_NewTensor(int dtype, Ref dims, int rank, Ref data, size_t length, Ref release, Ref state) {
  return FORWARD(NULL, dtype, dims, rank, data, length, release, state);
}
Ref TF_AllocateTensor(int dtype, Ref dims, int rank, size_t length) {
  return FORWARD(NULL, dtype, dims, rank, length);
}
// No buffer is ever given away.
Ref TF_TensorMaybeMove(Ref tensor) { return 0; }
void TF_DeleteTensor(Ref tensor) { FORWARD(NULL, tensor); }
int TF_TensorType(Ref tensor) { return FORWARD(NULL, tensor); }
int TF_NumDims(Ref tensor) { return FORWARD(NULL, tensor); }
int64_t TF_Dim(Ref tensor, int axis) { return FORWARD(NULL, tensor, axis); }
int64_t TF_TensorElementCount(Ref tensor) { return FORWARD(NULL, tensor); }
size_t TF_TensorByteSize(Ref tensor) { return FORWARD(NULL, tensor); }
Ref TF_TensorData(Ref tensor) { return FORWARD(NULL, tensor); }
bool TF_TensorIsAligned(Ref tensor) { return FORWARD(NULL, tensor); }
void TF_SetShape(Ref tensor, Ref dims, int rank) { FORWARD(NULL, tensor, dims, rank); }
void TF_TensorBitcastFrom(Ref from, int dtype, Ref to, Ref dims, int rank, Status *s) {
  FORWARD(s, from, dtype, to, dims, rank);
}
void TF_TensorFromProto(Ref buffer, Ref to, Status *s) { FORWARD(s, buffer, to); }

// Registration: BuilderFunctions.java

Ref TF_NewKernelBuilder(Ref op, Ref device, Ref create, Ref compute, Ref destroy) {
  return FORWARD(NULL, op, device, create, compute, destroy);
}
Ref TF_NewAsyncKernelBuilder(Ref op, Ref device, Ref create, Ref compute, Ref destroy) {
  return FORWARD(NULL, op, device, create, compute, destroy);
}
void TF_KernelBuilder_TypeConstraint(Ref builder, Ref attr, int dtype, Status *s) {
  FORWARD(s, builder, attr, dtype);
}
void TF_KernelBuilder_HostMemory(Ref builder, Ref name) { FORWARD(NULL, builder, name); }
void TF_KernelBuilder_Priority(Ref builder, int priority) { FORWARD(NULL, builder, priority); }
void TF_KernelBuilder_Label(Ref builder, Ref label) { FORWARD(NULL, builder, label); }
void TF_RegisterKernelBuilder(Ref name, Ref builder, Status *s) { FORWARD(s, builder); }
void TF_RegisterKernelBuilderWithKernelDef(Ref definition, Ref name, Ref builder, Status *s) {
  FORWARD(s, builder, definition);
}
void TF_DeleteKernelBuilder(Ref builder) { FORWARD(NULL, builder); }

// Making a kernel: ConstructionFunctions.java

#define ATTRIBUTE(kind)                                                                     \
  void TF_OpKernelConstruction_GetAttr##kind(Ref context, Ref name, Ref value, Status *s) { \
    FORWARD(s, context, name, value);                                                       \
  }                                                                                         \
  void TF_OpKernelConstruction_GetAttr##kind##List(Ref context, Ref name, Ref values,       \
                                                   int capacity, Status *s) {               \
    FORWARD(s, context, name, values, capacity);                                            \
  }

ATTRIBUTE(Type)
ATTRIBUTE(Int32)
ATTRIBUTE(Int64)
ATTRIBUTE(Float)
ATTRIBUTE(Bool)
ATTRIBUTE(Tensor)

void TF_OpKernelConstruction_GetAttrSize(Ref context, Ref name, Ref count, Ref total, Status *s) {
  FORWARD(s, context, name, count, total);
}
void TF_OpKernelConstruction_GetAttrString(Ref context, Ref name, Ref text, size_t capacity,
                                           Status *s) {
  FORWARD(s, context, name, text, capacity);
}
void TF_OpKernelConstruction_GetAttrStringList(Ref context, Ref name, Ref texts, Ref lengths,
                                               int capacity, Ref storage, size_t size, Status *s) {
  FORWARD(s, context, name, texts, lengths, capacity, storage, size);
}
void TF_OpKernelConstruction_GetAttrTensorShape(Ref context, Ref name, Ref dims, size_t rank,
                                                Status *s) {
  FORWARD(s, context, name, dims, rank);
}
Ref TF_OpKernelConstruction_GetAttrFunction(Ref context, Ref name, Status *s) {
  return FORWARD(s, context, name);
}
bool TF_OpKernelConstruction_HasAttr(Ref context, Ref name, Status *s) {
  return FORWARD(s, context, name);
}
Ref TF_OpKernelConstruction_GetNodeDef(Ref context, Status *s) { return FORWARD(s, context); }
StringView TF_OpKernelConstruction_GetName(Ref context) { return view(FORWARD(NULL, context)); }
void TF_OpKernelConstruction_Failure(Ref context, Ref cause) { FORWARD(NULL, context, cause); }

// Running a kernel: ContextFunctions.java

Ref TF_GetStream(Ref context, Status *s) { return FORWARD(s, context); }
int TF_NumInputs(Ref context) { return FORWARD(NULL, context); }
int TF_NumOutputs(Ref context) { return FORWARD(NULL, context); }
int TF_InputDatatype(Ref context, int index) { return FORWARD(NULL, context, index); }
int TF_ExpectedOutputDataType(Ref context, int index) { return FORWARD(NULL, context, index); }
bool TF_IsHostMemoryInput(Ref context, int index, Status *s) { return FORWARD(s, context, index); }
bool TF_IsHostMemoryOutput(Ref context, int index, Status *s) { return FORWARD(s, context, index); }
bool TF_IsRefInput(Ref context, int index, Status *s) { return FORWARD(s, context, index); }
void TF_GetInput(Ref context, int index, Ref out, Status *s) { FORWARD(s, context, index, out); }
void TF_GetInputByName(Ref context, Ref name, Ref out, Status *s) {
  FORWARD(s, context, name, out);
}

typedef struct {
  size_t size;
  void *spare;
  int start, stop;
  Status *status;
} InputRange;

void TF_InputRange(Ref context, Ref name, InputRange *range) {
  range->start = range->stop = -1;
  FORWARD(range->status, context, name, (Ref)&range->start, (Ref)&range->stop);
}
Ref TF_AllocateOutput(Ref context, int index, int dtype, Ref dims, int rank, size_t length,
                      Status *s) {
  return FORWARD(s, context, index, dims, rank);
}
Ref TF_ForwardInputOrAllocateOutput(Ref context, Ref candidates, int count, int index, Ref dims,
                                    int rank, int *forwarded, Status *s) {
  if (forwarded) *forwarded = -1;
  return TF_AllocateOutput(context, index, 0, dims, rank, 0, s);
}
Ref TF_AllocateTemp(Ref context, int dtype, Ref dims, int rank, Ref where, Status *s) {
  return FORWARD(s, context, dtype, dims, rank, where);
}
void TF_SetOutput(Ref context, int index, Ref tensor, Status *s) {
  FORWARD(s, context, index, tensor);
}
Ref TF_GetMutableOutput(Ref context, int index, Status *s) { return FORWARD(s, context, index); }
void TF_OpKernelContext_Failure(Ref context, Ref cause) { FORWARD(NULL, context, cause); }
void TF_RunAsyncOpKernelDoneCallback(Ref done) { FORWARD(NULL, done); }
int64_t TF_StepId(Ref context) { return FORWARD(NULL, context); }
int64_t TF_GetStepId(Ref context) { return TF_StepId(context); }
int TF_GetDeviceId(Ref context) { return FORWARD(NULL, context); }
StringView TF_GetDeviceName(Ref context) { return view(FORWARD(NULL, context)); }
StringView TF_GetOpKernelName(Ref context) { return view(FORWARD(NULL, context)); }

// Results are read only after the stream has drained, so deferred work needs no counting.
void TF_IncNumDeferredOps(Ref context) {}
void TF_DecNumDeferredOps(Ref context) {}
