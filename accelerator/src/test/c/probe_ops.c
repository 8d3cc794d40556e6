// A plugin that defines ops, with shape functions and kernels for the CPU. It loads in TensorFlow
// too, so interop/check_plugins.py can compare the two hosts on it.
#include "probe.h"

enum { FLOAT = 1 };

char probe_options[512], probe_log[1 << 16];

typedef struct {
  const void *data;
  size_t length;
  Ptr release;
} Buffer;

Ptr TF_NewOpDefinitionBuilder(const char *name);
void TF_OpDefinitionBuilderAddInput(Ptr op, const char *spec);
void TF_OpDefinitionBuilderAddOutput(Ptr op, const char *spec);
void TF_OpDefinitionBuilderAddAttr(Ptr op, const char *spec);
void TF_OpDefinitionBuilderSetIsCommutative(Ptr op, bool on);
void TF_OpDefinitionBuilderSetIsAggregate(Ptr op, bool on);
void TF_OpDefinitionBuilderSetIsStateful(Ptr op, bool on);
void TF_OpDefinitionBuilderSetAllowsUninitializedInput(Ptr op, bool on);
void TF_OpDefinitionBuilderDeprecated(Ptr op, int version, const char *explanation);
void TF_OpDefinitionBuilderSetShapeInferenceFunction(Ptr op, Ptr function);
void TF_RegisterOpDefinition(Ptr op, Ptr status);
void TF_DeleteOpDefinitionBuilder(Ptr op);
Ptr TF_NewShapeHandle(void);
void TF_DeleteShapeHandle(Ptr shape);
Ptr TF_NewDimensionHandle(void);
void TF_DeleteDimensionHandle(Ptr dimension);
int TF_DimensionHandleValueKnown(Ptr dimension);
int64_t TF_DimensionHandleValue(Ptr dimension);
int64_t TF_ShapeInferenceContextNumInputs(Ptr context);
void TF_ShapeInferenceContextGetInput(Ptr context, int index, Ptr result, Ptr status);
void TF_ShapeInferenceContextSetOutput(Ptr context, int index, Ptr shape, Ptr status);
void TF_ShapeInferenceContextSetUnknownShape(Ptr context, Ptr status);
void TF_ShapeInferenceContext_GetAttrType(Ptr context, const char *name, int *dtype, Ptr status);
Ptr TF_ShapeInferenceContextScalar(Ptr context);
Ptr TF_ShapeInferenceContextVectorFromSize(Ptr context, size_t size);
int64_t TF_ShapeInferenceContextRank(Ptr context, Ptr shape);
int TF_ShapeInferenceContextRankKnown(Ptr context, Ptr shape);
void TF_ShapeInferenceContextWithRank(Ptr, Ptr shape, int64_t rank, Ptr result, Ptr status);
void TF_ShapeInferenceContextWithRankAtLeast(Ptr, Ptr shape, int64_t rank, Ptr result, Ptr status);
void TF_ShapeInferenceContextWithRankAtMost(Ptr, Ptr shape, int64_t rank, Ptr result, Ptr status);
void TF_ShapeInferenceContextDim(Ptr context, Ptr shape, int64_t axis, Ptr result);
void TF_ShapeInferenceContextSubshape(Ptr, Ptr shape, int64_t from, int64_t to, Ptr result, Ptr);
void TF_ShapeInferenceContextConcatenateShapes(Ptr, Ptr first, Ptr second, Ptr result, Ptr status);
Buffer *TF_GetAllOpList(void);
Buffer *TF_GetRegisteredKernelsForOp(const char *op, Ptr status);
void TF_DeleteBuffer(Buffer *buffer);
Ptr TF_NewKernelBuilder(const char *op, const char *type, Ptr create, Ptr compute, Ptr destroy);
void TF_KernelBuilder_TypeConstraint(Ptr builder, const char *attr, int dtype, Ptr status);
void TF_KernelBuilder_HostMemory(Ptr builder, const char *name);
void TF_KernelBuilder_Priority(Ptr builder, int priority);
void TF_RegisterKernelBuilder(const char *name, Ptr builder, Ptr status);
void TF_OpKernelConstruction_GetAttrFloat(Ptr context, const char *name, float *value, Ptr status);
void TF_GetInput(Ptr context, int index, Ptr *tensor, Ptr status);
Ptr TF_AllocateOutput(Ptr, int index, int dtype, int64_t *dims, int rank, size_t, Ptr status);
void TF_DeleteTensor(Ptr tensor);
Ptr TF_TensorData(Ptr tensor);
int64_t TF_Dim(Ptr tensor, int axis);

static Ptr status;  // Tests run one kernel at a time.

// A matrix gives a vector with an element for each row.
static void row_shapes(Ptr context, Ptr outcome) {
  Ptr shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, number("input", 0), shape, outcome);
  if (!TF_GetCode(outcome)) TF_ShapeInferenceContextWithRank(context, shape, 2, shape, outcome);
  if (!TF_GetCode(outcome)) {
    TF_ShapeInferenceContextSubshape(context, shape, 0, number("end", 1), shape, outcome);
  }
  if (!TF_GetCode(outcome)) TF_ShapeInferenceContextSetOutput(context, 0, shape, outcome);
  TF_DeleteShapeHandle(shape);
  if (option("stale")) TF_ShapeInferenceContextRank(context, shape);
}

static void set_and_delete(Ptr context, int index, Ptr shape, Ptr outcome) {
  TF_ShapeInferenceContextSetOutput(context, index, shape, outcome);
  TF_DeleteShapeHandle(shape);
}

// The input has rank 1 to 3. The outputs are shaped like its last two axes followed by all of them;
// [the number of inputs, T's number]; [its rank]; [its last size]; and a scalar.
static void assorted_shapes(Ptr context, Ptr outcome) {
  Ptr x = TF_NewShapeHandle(), made = TF_NewShapeHandle(), last = TF_NewDimensionHandle();
  TF_ShapeInferenceContextSetUnknownShape(context, outcome);
  TF_ShapeInferenceContextGetInput(context, 0, x, outcome);
  TF_ShapeInferenceContextWithRankAtLeast(context, x, 1, x, outcome);
  if (!TF_GetCode(outcome)) TF_ShapeInferenceContextWithRankAtMost(context, x, 3, x, outcome);
  if (!TF_GetCode(outcome)) TF_ShapeInferenceContextSubshape(context, x, -2, 99, made, outcome);
  if (!TF_GetCode(outcome)) {
    TF_ShapeInferenceContextConcatenateShapes(context, made, x, made, outcome);
    TF_ShapeInferenceContextSetOutput(context, 0, made, outcome);
    int dtype;
    TF_ShapeInferenceContext_GetAttrType(context, "T", &dtype, outcome);
    Ptr count = TF_ShapeInferenceContextVectorFromSize(context,
                                                       TF_ShapeInferenceContextNumInputs(context));
    Ptr both = TF_ShapeInferenceContextVectorFromSize(context, dtype);
    TF_ShapeInferenceContextConcatenateShapes(context, count, both, both, outcome);
    TF_DeleteShapeHandle(count);
    set_and_delete(context, 1, both, outcome);
    if (TF_ShapeInferenceContextRankKnown(context, x)) {
      int64_t rank = TF_ShapeInferenceContextRank(context, x);
      set_and_delete(context, 2, TF_ShapeInferenceContextVectorFromSize(context, rank), outcome);
      TF_ShapeInferenceContextDim(context, x, -1, last);
      if (TF_DimensionHandleValueKnown(last)) {
        int64_t size = TF_DimensionHandleValue(last);
        set_and_delete(context, 3, TF_ShapeInferenceContextVectorFromSize(context, size), outcome);
      }
    }
    set_and_delete(context, 4, TF_ShapeInferenceContextScalar(context), outcome);
  }
  TF_DeleteShapeHandle(x);
  TF_DeleteShapeHandle(made);
  TF_DeleteDimensionHandle(last);
}

static Ptr create(Ptr context) {
  note("create");
  float *scale = malloc(sizeof *scale);
  TF_OpKernelConstruction_GetAttrFloat(context, "scale", scale, status);
  return scale;
}

static void destroy(Ptr scale) {
  note("destroy");
  free(scale);
}

// The kernels for the probe device keep their tensors in host memory, so this serves both.
static void row_sums(float *scale, Ptr context) {
  Ptr x;
  TF_GetInput(context, 0, &x, status);
  int64_t rows = TF_Dim(x, 0), columns = TF_Dim(x, 1);
  Ptr y = TF_AllocateOutput(context, 0, FLOAT, &rows, 1, rows * sizeof(float), status);
  float *in = TF_TensorData(x), *out = TF_TensorData(y);
  for (int64_t row = 0; row < rows; row++) {
    out[row] = 0;
    for (int64_t i = 0; i < columns; i++) out[row] += *scale * in[row * columns + i];
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
}

static void row_sums_on_device(float *scale, Ptr context) {
  note("on the device");
  row_sums(scale, context);
}

// Counts up from the attribute.
static void count(float *next, Ptr context) {
  Ptr y = TF_AllocateOutput(context, 0, FLOAT, NULL, 0, sizeof(float), status);
  *(float *)TF_TensorData(y) = (*next)++;
  TF_DeleteTensor(y);
}

#define SPECS(...) ((const char *[]){__VA_ARGS__, NULL})

static Ptr declare(const char *name, const char **inputs, const char **outputs,
                   const char **attrs) {
  Ptr op = TF_NewOpDefinitionBuilder(name);
  while (*inputs) TF_OpDefinitionBuilderAddInput(op, *inputs++);
  while (*outputs) TF_OpDefinitionBuilderAddOutput(op, *outputs++);
  while (*attrs) TF_OpDefinitionBuilderAddAttr(op, *attrs++);
  return op;
}

static void define(Ptr op) {
  TF_RegisterOpDefinition(op, status);
  if (TF_GetCode(status)) note("refused %d %s", TF_GetCode(status), TF_Message(status));
}

static void define_ops(void) {
  Ptr op = declare("ProbeRowSums", SPECS("x: T"), SPECS("y: T"),
                   SPECS("T: {half, float}", "scale: float = 1"));
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, row_shapes);
  define(op);

  op = declare("ProbeCount", SPECS(NULL), SPECS("y: float"), SPECS("scale: float = 1"));
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  define(op);

  op = declare("ProbeShapes", SPECS("xs: N * T"), SPECS("a: T", "b: T", "c: T", "d: T", "e: T"),
               SPECS("N: int", "T: type"));
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, assorted_shapes);
  define(op);

  op = declare("ProbeDeclarations", SPECS("a:Ref( N*double )", "b: L", "c : resource"),
               SPECS("d: M * T", "e: half"),
               SPECS("N: int", "M: int >= 0", "L: list(type)", "T: numbertype = DT_INT64",
                     "U: list({realnumbertype, string}) >= 2", "Q: quantizedtype",
                     "mode: {'a;b', \"c, d|}\"} = 'a;b'", "text: string = '\\377 = \\n+'",
                     "axes: list(int) = [1, -2]", "none: list(string) = []", "x: float = -1e-3",
                     "on: bool = true", "any: shape = { unknown_rank: true }", "f: func",
                     "sizes: list(shape) = [{}, { dim { size: 2 } dim { size: -1 } }]",
                     "t: tensor = { dtype: DT_INT32 tensor_shape {} int_val: 7 }"));
  TF_OpDefinitionBuilderSetIsCommutative(op, true);
  TF_OpDefinitionBuilderSetIsAggregate(op, true);
  TF_OpDefinitionBuilderSetAllowsUninitializedInput(op, true);
  TF_OpDefinitionBuilderDeprecated(op, 9999, "Use another");
  define(op);

  define(declare("_ProbeFused", SPECS("x: float"), SPECS("y: float"), SPECS(NULL)));
  TF_DeleteOpDefinitionBuilder(TF_NewOpDefinitionBuilder("ProbeAbandoned"));
}

static void define_kernels(void) {
  Ptr kernel = TF_NewKernelBuilder("ProbeRowSums", "CPU", create, row_sums, destroy);
  TF_KernelBuilder_TypeConstraint(kernel, "T", FLOAT, status);
  TF_RegisterKernelBuilder("probe", kernel, status);
  kernel = TF_NewKernelBuilder("ProbeRowSums", "PROBE", create, row_sums_on_device, destroy);
  TF_KernelBuilder_HostMemory(kernel, "x");
  TF_KernelBuilder_HostMemory(kernel, "y");
  TF_KernelBuilder_Priority(kernel, 3);
  TF_RegisterKernelBuilder("probe", kernel, status);
  kernel = TF_NewKernelBuilder("ProbeCount", "CPU", create, count, destroy);
  TF_RegisterKernelBuilder("probe", kernel, status);
}

// Writes a list to the file that a variable of the environment names, if it is set.
static void save(const char *variable, Buffer *list) {
  FILE *file = getenv(variable) ? fopen(getenv(variable), "wb") : NULL;
  if (file) {
    fwrite(list->data, 1, list->length, file);
    fclose(file);
  }
  TF_DeleteBuffer(list);
}

void TF_InitKernel(void) {
  status = TF_NewStatus();
  define_ops();
  define_kernels();
  save("PROBE_OPS", TF_GetAllOpList());
  save("PROBE_KERNELS", TF_GetRegisteredKernelsForOp("ProbeRowSums", status));
}
