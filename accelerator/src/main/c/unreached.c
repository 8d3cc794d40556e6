// Functions for the parts of a plugin that Millrace never runs. They are exported so that the rest
// of such a plugin can be used. Each reports UNIMPLEMENTED, should it be called all the same.
#include "host.h"

#define UNREACHED(name, ...) \
  Ref name(__VA_ARGS__, Status *s) { return FORWARD(s, 0); }
#define UNREACHED_WITHOUT_STATUS(name) \
  Ref name(void) { return FORWARD(NULL, 0); }

// Kernels that take references, resources or variants: those ops stay on the CPU.
UNREACHED(TF_AssignVariable, Ref a, int b, int c, bool d, Ref e)
UNREACHED(TF_AssignRefVariable, Ref a, int b, int c, int d, bool e, bool f, Ref g)
UNREACHED(TF_AssignUpdateVariable, Ref a, int b, int c, int d, int e, Ref f, Ref g)
UNREACHED(TF_TemporaryVariable, Ref a, int b, Ref c, int d, Ref e, Ref f)
UNREACHED(TF_DestroyTemporaryVariable, Ref a, int b, Ref c)
UNREACHED(TF_MaybeLockVariableInputMutexesInOrder, Ref a, bool b, bool c, Ref d, size_t e, Ref f,
          Ref g)
UNREACHED(TF_GetInputTensorFromVariable, Ref a, int b, bool c, bool d, bool e, Ref f, Ref g)
UNREACHED(TF_GetSerializedResourceHandleProto, Ref a, int b, Ref c)
UNREACHED(TF_AddNVariant, Ref a, Ref b)
UNREACHED(TF_ZerosLikeVariant, Ref a, Ref b)
UNREACHED_WITHOUT_STATUS(TF_OpKernelContext_ForwardRefInputToRefOutput)
UNREACHED_WITHOUT_STATUS(TF_ReleaseVariableInputLockHolder)

// The graph optimizer: Millrace runs its own passes instead.
UNREACHED(TF_GetNodesToPreserveListSize, Ref a, Ref b, Ref c)
UNREACHED(TF_GetNodesToPreserveList, Ref a, Ref b, Ref c, int d, Ref e, size_t f)
UNREACHED(TF_GetFetchNodesListSize, Ref a, Ref b, Ref c)
UNREACHED(TF_GetFetchNodesList, Ref a, Ref b, Ref c, int d, Ref e, size_t f)
UNREACHED(TF_InferStatically, Ref a, bool b, bool c, bool d, bool e)
UNREACHED(TF_GetInputPropertiesListSize, Ref a, Ref b, Ref c)
UNREACHED(TF_GetOutputPropertiesListSize, Ref a, Ref b, Ref c)
UNREACHED(TF_GetInputPropertiesList, Ref a, Ref b, Ref c, int d)
UNREACHED(TF_GetOutputPropertiesList, Ref a, Ref b, Ref c, int d)
UNREACHED(TF_NewFunctionLibraryDefinition, Ref a)
UNREACHED(TF_LookUpOpDef, Ref a, Ref b, Ref c)
UNREACHED_WITHOUT_STATUS(TF_NewGraphProperties)
UNREACHED_WITHOUT_STATUS(TF_DeleteGraphProperties)
UNREACHED_WITHOUT_STATUS(TF_DeleteFunctionLibraryDefinition)
