package dev.millrace.kernel.sparse;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class SparseFamily {
  private SparseFamily() {}

  public static void register(Kernels kernels) {
    Bincounts.register(kernels);
    EditDistance.register(kernels);
    FeatureCrosses.register(kernels);
    FillEmptyRows.register(kernels);
    RaggedGather.register(kernels);
    RaggedRange.register(kernels);
    RaggedToDense.register(kernels);
    RaggedToSparse.register(kernels);
    RaggedVariants.register(kernels);
    SetOperations.register(kernels);
    SparseDenseArithmetic.register(kernels);
    SparseLayout.register(kernels);
    SparseMatMul.register(kernels);
    SparseMerges.register(kernels);
    SparseReductions.register(kernels);
    SparseReshape.register(kernels);
    SparseSerialization.register(kernels);
    SparseToDense.register(kernels);
  }
}
