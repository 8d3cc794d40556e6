// ops.h, and the functions of c_api.h that list ops and kernels. Java has a function for each name.
#include "host.h"

// Defining an op: DefinitionFunctions.java

Ref TF_NewOpDefinitionBuilder(Ref name) { return FORWARD(NULL, name); }
void TF_OpDefinitionBuilderAddAttr(Ref builder, Ref spec) { FORWARD(NULL, builder, spec); }
void TF_OpDefinitionBuilderAddInput(Ref builder, Ref spec) { FORWARD(NULL, builder, spec); }
void TF_OpDefinitionBuilderAddOutput(Ref builder, Ref spec) { FORWARD(NULL, builder, spec); }
void TF_OpDefinitionBuilderSetIsCommutative(Ref builder, bool on) { FORWARD(NULL, builder, on); }
void TF_OpDefinitionBuilderSetIsAggregate(Ref builder, bool on) { FORWARD(NULL, builder, on); }
void TF_OpDefinitionBuilderSetIsStateful(Ref builder, bool on) { FORWARD(NULL, builder, on); }
void TF_OpDefinitionBuilderSetAllowsUninitializedInput(Ref builder, bool on) {
  FORWARD(NULL, builder, on);
}
void TF_OpDefinitionBuilderDeprecated(Ref builder, int version, Ref explanation) {
  FORWARD(NULL, builder, version, explanation);
}
void TF_OpDefinitionBuilderSetShapeInferenceFunction(Ref builder, Ref function) {
  FORWARD(NULL, builder, function);
}
void TF_RegisterOpDefinition(Ref builder, Status *s) { FORWARD(s, builder); }
void TF_DeleteOpDefinitionBuilder(Ref builder) { FORWARD(NULL, builder); }

// Inferring shapes: ShapeFunctions.java

Ref TF_NewShapeHandle(void) { return FORWARD(NULL, 0); }
void TF_DeleteShapeHandle(Ref shape) { FORWARD(NULL, shape); }
Ref TF_NewDimensionHandle(void) { return FORWARD(NULL, 0); }
void TF_DeleteDimensionHandle(Ref dimension) { FORWARD(NULL, dimension); }
int64_t TF_DimensionHandleValue(Ref dimension) { return FORWARD(NULL, dimension); }
int TF_DimensionHandleValueKnown(Ref dimension) { return TF_DimensionHandleValue(dimension) >= 0; }

int64_t TF_ShapeInferenceContextNumInputs(Ref context) { return FORWARD(NULL, context); }
void TF_ShapeInferenceContextGetInput(Ref context, int index, Ref result, Status *s) {
  FORWARD(s, context, index, result);
}
void TF_ShapeInferenceContextSetOutput(Ref context, int index, Ref shape, Status *s) {
  FORWARD(s, context, index, shape);
}
void TF_ShapeInferenceContextSetUnknownShape(Ref context, Status *s) { FORWARD(s, context); }
void TF_ShapeInferenceContext_GetAttrType(Ref context, Ref name, Ref dtype, Status *s) {
  FORWARD(s, context, name, dtype);
}

Ref TF_ShapeInferenceContextScalar(Ref context) { return FORWARD(NULL, 0); }
Ref TF_ShapeInferenceContextVectorFromSize(Ref context, size_t size) { return FORWARD(NULL, size); }
int64_t TF_ShapeInferenceContextRank(Ref context, Ref shape) { return FORWARD(NULL, shape); }
int TF_ShapeInferenceContextRankKnown(Ref context, Ref shape) {
  return TF_ShapeInferenceContextRank(context, shape) >= 0;
}
void TF_ShapeInferenceContextWithRank(Ref context, Ref shape, int64_t rank, Ref result, Status *s) {
  FORWARD(s, shape, rank, result);
}
void TF_ShapeInferenceContextWithRankAtLeast(Ref context, Ref shape, int64_t rank, Ref result,
                                             Status *s) {
  FORWARD(s, shape, rank, result);
}
void TF_ShapeInferenceContextWithRankAtMost(Ref context, Ref shape, int64_t rank, Ref result,
                                            Status *s) {
  FORWARD(s, shape, rank, result);
}
void TF_ShapeInferenceContextDim(Ref context, Ref shape, int64_t axis, Ref result) {
  FORWARD(NULL, shape, axis, result);
}
void TF_ShapeInferenceContextSubshape(Ref context, Ref shape, int64_t start, int64_t end,
                                      Ref result, Status *s) {
  FORWARD(s, shape, start, end, result);
}
void TF_ShapeInferenceContextConcatenateShapes(Ref context, Ref first, Ref second, Ref result,
                                               Status *s) {
  FORWARD(s, first, second, result);
}

// Listing: ListingFunctions.java

Ref TF_GetAllOpList(void) { return FORWARD(NULL, 0); }
int TF_OpIsStateful(Ref op, Status *s) { return FORWARD(s, op); }
Ref TF_GetAllRegisteredKernels(Status *s) { return FORWARD(s, 0); }
Ref TF_GetRegisteredKernelsForOp(Ref op, Status *s) { return FORWARD(s, op); }
