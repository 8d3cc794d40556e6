// Kernels for the probe device, which between them use most of the kernel interface.
#include "probe.h"

enum { FLOAT = 1, INT32 = 3 };

Ptr TF_NewKernelBuilder(const char *op, const char *type, Ptr create, Ptr compute, Ptr destroy);
Ptr TF_NewAsyncKernelBuilder(const char *op, const char *type, Ptr, Ptr, Ptr);
void TF_KernelBuilder_TypeConstraint(Ptr builder, const char *attr, int dtype, Ptr status);
void TF_KernelBuilder_HostMemory(Ptr builder, const char *name);
void TF_KernelBuilder_Priority(Ptr builder, int priority);
void TF_KernelBuilder_Label(Ptr builder, const char *label);
void TF_RegisterKernelBuilder(const char *name, Ptr builder, Ptr status);
void TF_RegisterKernelBuilderWithKernelDef(const char *bytes, const char *name, Ptr, Ptr status);
void TF_OpKernelConstruction_GetAttrSize(Ptr, const char *, int *count, int *total, Ptr status);
void TF_OpKernelConstruction_GetAttrInt32List(Ptr, const char *, int *values, int room, Ptr status);
void TF_OpKernelConstruction_GetAttrString(Ptr, const char *, char *text, size_t room, Ptr status);
void TF_OpKernelConstruction_GetAttrType(Ptr, const char *, int *dtype, Ptr status);
void TF_OpKernelConstruction_GetAttrBool(Ptr, const char *, bool *value, Ptr status);
bool TF_OpKernelConstruction_HasAttr(Ptr, const char *, Ptr status);
void TF_OpKernelConstruction_Failure(Ptr context, Ptr status);
void TF_OpKernelContext_Failure(Ptr context, Ptr status);
void TF_GetInput(Ptr context, int index, Ptr *tensor, Ptr status);
void TF_InputRange(Ptr context, const char *name, Ptr range);
Ptr TF_GetStream(Ptr context, Ptr status);
Ptr TF_AllocateOutput(Ptr, int index, int dtype, int64_t *dims, int rank, size_t, Ptr status);
Ptr TF_AllocateTemp(Ptr context, int dtype, int64_t *dims, int rank, Ptr where, Ptr status);
void TF_SetOutput(Ptr context, int index, Ptr tensor, Ptr status);
void TF_RunAsyncOpKernelDoneCallback(Ptr done);
Ptr TF_NewTensor(int dtype, int64_t *dims, int rank, Ptr data, size_t, Ptr release, Ptr state);
Ptr TF_AllocateTensor(int dtype, int64_t *dims, int rank, size_t length);
void TF_TensorBitcastFrom(Ptr from, int dtype, Ptr to, int64_t *dims, int rank, Ptr status);
void TF_DeleteTensor(Ptr tensor);
Ptr TF_TensorData(Ptr tensor);
int TF_NumDims(Ptr tensor);
int64_t TF_Dim(Ptr tensor, int axis);
int64_t TF_TensorElementCount(Ptr tensor);
void TF_OpKernelConstruction_GetAttrStringList(Ptr, const char *, char **texts, size_t *lengths,
                                               int room, Ptr storage, size_t size, Ptr status);
void TF_OpKernelConstruction_GetAttrTensorShape(Ptr, const char *, int64_t *, size_t, Ptr status);
void TF_OpKernelConstruction_GetAttrTensor(Ptr, const char *, Ptr *tensor, Ptr status);
Ptr TF_OpKernelConstruction_GetNodeDef(Ptr context, Ptr status);
void TF_DeleteBuffer(Ptr buffer);
typedef struct { const char *data; size_t length; } View;
View TF_GetDeviceName(Ptr context);
View TF_GetOpKernelName(Ptr context);
void TF_GetInputByName(Ptr context, const char *name, Ptr *tensor, Ptr status);
Ptr TF_ForwardInputOrAllocateOutput(Ptr, int *, int, int index, int64_t *, int rank, int *, Ptr);
void TF_SetStatusFromIOError(Ptr status, int error, const char *context);
void TF_SetPayload(Ptr status, const char *key, const char *value);
void TF_ForEachPayload(Ptr status, Ptr visit, Ptr state);
void TF_AssignVariable(Ptr context, int, int, bool, Ptr copy, Ptr status);
void TF_Log(int level, const char *format, ...);
Ptr TF_StartThread(Ptr options, const char *name, Ptr work, Ptr argument);
void TF_JoinThread(Ptr thread);

static Ptr status;  // Tests run one kernel at a time.

static Ptr input(Ptr context, int index) {
  Ptr tensor = NULL;
  TF_GetInput(context, index, &tensor, status);
  return tensor;
}

static float *floats(Ptr tensor) { return probe_memory(TF_TensorData(tensor)); }

static bool failed(Ptr context) {
  if (TF_GetCode(status)) TF_OpKernelContext_Failure(context, status);
  return TF_GetCode(status);
}

// Sets output 0 to f of input 0, a vector.
static void map(Ptr context, float (*f)(float)) {
  Ptr x = input(context, 0);
  int64_t count = TF_TensorElementCount(x);
  Ptr y = TF_AllocateOutput(context, 0, FLOAT, &count, 1, count * 4, status);
  if (!failed(context)) {
    for (int i = 0; i < count; i++) floats(y)[i] = f(floats(x)[i]);
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
}

static float negate(float x) { return -x; }
static float square(float x) { return x * x; }

static void neg(Ptr state, Ptr context) {
  if (fails("Neg", status) && failed(context)) return;
  if (option("no_output")) return;
  if (!TF_GetStream(context, status)) note("WRONG: no stream");
  if (option("bad_input") && !input(context, 7) && failed(context)) return;
  if (option("bad_tensor")) TF_NumDims(NULL);
  if (option("fatal")) TF_Log(3, "%d fuses blew", 2);
  if (option("variable")) TF_AssignVariable(context, 0, 1, false, NULL, status);
  if (!failed(context)) map(context, negate);
}

static void never(Ptr state, Ptr context) { note("WRONG: the wrong kernel"); }

typedef struct { Ptr context, done, thread; } Job;

static void square_later(Job *job) {
  map(job->context, square);
  TF_RunAsyncOpKernelDoneCallback(job->done);
}

static void square_async(Ptr state, Ptr context, Ptr done) {
  static Job job;
  TF_JoinThread(job.thread);
  note("Square");
  job = (Job){context, done};
  job.thread = TF_StartThread(NULL, "square", square_later, &job);
}

static void view(Ptr context, int dtype, int64_t *dims, int rank) {
  int64_t none = 0;
  Ptr x = input(context, 0), y = TF_AllocateTensor(dtype, &none, 1, 0);
  TF_TensorBitcastFrom(x, dtype, y, dims, rank, status);
  if (!failed(context)) TF_SetOutput(context, 0, y, status);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
}

// To two dimensions, which are in host memory.
static void reshape(Ptr state, Ptr context) {
  note("Reshape");
  Ptr shape = input(context, 1);
  int *sizes = TF_TensorData(shape);
  view(context, FLOAT, (int64_t[]){sizes[0], sizes[1]}, 2);
  TF_DeleteTensor(shape);
}

// Of a scalar.
static void bitcast(Ptr state, Ptr context) {
  note("Bitcast");
  view(context, INT32, NULL, 0);
}

static void release(Ptr data, size_t length, Ptr state) {
  note("release %zu", length);
  free(data);
}

// Gives host memory of its own.
static void shape(Ptr state, Ptr context) {
  Ptr x = input(context, 0);
  int64_t rank = TF_NumDims(x);
  int *sizes = malloc(rank * 4);
  for (int axis = 0; axis < rank; axis++) sizes[axis] = TF_Dim(x, axis);
  Ptr y = TF_NewTensor(INT32, &rank, 1, sizes, rank * 4, release, NULL);
  TF_SetOutput(context, 0, y, status);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
}

// AddN of scalars, which counts its runs in a temporary that it keeps.
static Ptr create_sum(Ptr context) { return calloc(1, sizeof(Ptr)); }

static void sum(Ptr *runs, Ptr context) {
  if (!*runs) {
    *runs = TF_AllocateTemp(context, FLOAT, NULL, 0, (size_t[]){9, 0}, status);
    *floats(*runs) = 0;
  }
  note("AddN run %g", ++*floats(*runs));
  struct { size_t size; Ptr spare; int start, stop; Ptr status; } range = {32, .status = status};
  TF_InputRange(context, "inputs", &range);
  Ptr total = TF_AllocateOutput(context, 0, FLOAT, NULL, 0, 4, status);
  *floats(total) = 0;
  for (int i = range.start; i < range.stop; i++) {
    Ptr x = input(context, i);
    *floats(total) += *floats(x);
    TF_DeleteTensor(x);
  }
  TF_DeleteTensor(total);
}

static void destroy_sum(Ptr *runs) {
  note("destroy_kernel");
  TF_DeleteTensor(*runs);
  free(runs);
}

// Notes the attributes of a MaxPool, and refuses it.
static Ptr create_pool(Ptr context) {
  int count, total, length, dtype, sizes[4] = {0, 0, 0, -1};
  char padding[8] = "";
  bool flag;
  TF_OpKernelConstruction_GetAttrSize(context, "ksize", &count, &total, status);
  TF_OpKernelConstruction_GetAttrInt32List(context, "ksize", sizes, 3, status);
  note("ksize %d: %d %d %d %d", count, sizes[0], sizes[1], sizes[2], sizes[3]);
  TF_OpKernelConstruction_GetAttrSize(context, "padding", &count, &length, status);
  TF_OpKernelConstruction_GetAttrString(context, "padding", padding, 3, status);
  note("padding %d %d: %s", count, length, padding);
  TF_OpKernelConstruction_GetAttrType(context, "T", &dtype, status);
  note("T %d, has %d %d", dtype, TF_OpKernelConstruction_HasAttr(context, "data_format", status),
       TF_OpKernelConstruction_HasAttr(context, "colour", status));
  TF_OpKernelConstruction_GetAttrBool(context, "T", &flag, status);
  note("another kind: %d", TF_GetCode(status));
  TF_OpKernelConstruction_GetAttrBool(context, "colour", &flag, status);
  TF_OpKernelConstruction_Failure(context, status);
  return NULL;
}

static void note_payload(const char *key, const char *value, Ptr state) {
  note("payload %s=%s", key, value);
}

// Notes the rarer kinds of attribute, which a test attaches to Abs, and what else it can find out.
static Ptr create_abs(Ptr context) {
  char *texts[2], storage[5];
  size_t lengths[2];
  int count, total;
  TF_OpKernelConstruction_GetAttrSize(context, "_words", &count, &total, status);
  TF_OpKernelConstruction_GetAttrStringList(context, "_words", texts, lengths, 2, storage, 4, status);
  note("words %d %d, too little room: %d", count, total, TF_GetCode(status));
  TF_OpKernelConstruction_GetAttrStringList(context, "_words", texts, lengths, 2, storage, 5, status);
  note("second word %.*s", (int)lengths[1], texts[1]);
  int64_t dims[2];
  TF_OpKernelConstruction_GetAttrTensorShape(context, "_shape", dims, 2, status);
  note("shape %d %d", (int)dims[0], (int)dims[1]);
  Ptr tensor, node = TF_OpKernelConstruction_GetNodeDef(context, status);
  note("node %.3s", AT(char *, node, 0) + 2);
  TF_DeleteBuffer(node);
  TF_OpKernelConstruction_GetAttrTensor(context, "_tensor", &tensor, status);
  note("tensor %g", ((float *)TF_TensorData(tensor))[1]);
  TF_DeleteTensor(tensor);
  TF_SetStatusFromIOError(status, 2, "here");
  TF_SetPayload(status, "key", "old");
  TF_SetPayload(status, "key", "new");
  TF_ForEachPayload(status, note_payload, NULL);
  note("status %d %.5s", TF_GetCode(status), TF_Message(status));
  return NULL;
}

// Of a scalar.
static void absolute(Ptr state, Ptr context) {
  View op = TF_GetOpKernelName(context), device = TF_GetDeviceName(context);
  note("%.*s on %.*s", (int)op.length, op.data, (int)device.length, device.data);
  Ptr x;
  int forwarded;
  TF_GetInputByName(context, "x", &x, status);
  Ptr y = TF_ForwardInputOrAllocateOutput(context, (int[]){0}, 1, 0, NULL, 0, &forwarded, status);
  *floats(y) = *floats(x) < 0 ? -*floats(x) : *floats(x);
  note("forwarded %d", forwarded);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
}

static Ptr builder(const char *op, Ptr create, Ptr compute, Ptr destroy) {
  Ptr made = TF_NewKernelBuilder(op, "PROBE", create, compute, destroy);
  TF_KernelBuilder_TypeConstraint(made, "T", FLOAT, status);
  return made;
}

static void add(Ptr made) { TF_RegisterKernelBuilder("probe", made, status); }

void TF_InitKernel(void) {
  note("TF_InitKernel");
  status = TF_NewStatus();
  add(builder("Neg", NULL, never, NULL));
  Ptr made = builder("Neg", NULL, neg, NULL);
  TF_KernelBuilder_Priority(made, 1);
  add(made);
  made = builder("Neg", NULL, never, NULL);
  TF_KernelBuilder_Priority(made, 2);
  TF_KernelBuilder_Label(made, "special");
  add(made);
  add(TF_NewAsyncKernelBuilder("Square", "DEFAULT", NULL, square_async, NULL));
  made = builder("Reshape", NULL, reshape, NULL);
  TF_KernelBuilder_HostMemory(made, "shape");
  add(made);
  add(builder("Bitcast", NULL, bitcast, NULL));
  // A KernelDef: op, device type, T in {float}, and an argument in host memory.
  TF_RegisterKernelBuilderWithKernelDef(
      "\x0a\x05Shape" "\x12\x05PROBE" "\x1a\x0a\x0a\x01T\x12\x05\x0a\x03\x32\x01\x01" "\x22\x06output",
      "probe", TF_NewKernelBuilder("", "", NULL, shape, NULL), status);
  add(builder("Abs", create_abs, absolute, NULL));
  add(builder("AddN", create_sum, sum, destroy_sum));
  add(builder("MaxPool", create_pool, never, NULL));
}
