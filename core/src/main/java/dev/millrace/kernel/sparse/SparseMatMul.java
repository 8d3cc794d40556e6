package dev.millrace.kernel.sparse;

import dev.millrace.cpu.loops.ScatterLoop;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** The product of a sparse matrix and a dense one. */
final class SparseMatMul implements Kernel {
  private final int rowAxis;
  private final boolean adjointB;
  private final ScatterLoop loop;

  private SparseMatMul(KernelSetup setup) {
    rowAxis = setup.attrs().getBoolean("adjoint_a") ? 1 : 0;
    adjointB = setup.attrs().getBoolean("adjoint_b");
    List<DType> types = Collections.nCopies(3, sumType(setup.inputType(1)));
    List<Expr> inputs = Formula.inputs(types);
    Expr sum = inputs.get(0).add(inputs.get(2).mul(inputs.get(1)));
    loop = ScatterLoop.of(Formula.of("SparseProduct", types, List.of(sum)));
  }

  static void register(Kernels kernels) {
    kernels
        .add("SparseTensorDenseMatMul", SparseMatMul::shape, SparseMatMul::new)
        .only("T", DType::isNumeric);
  }

  private static void shape(ShapeContext shapes) {
    Sparse.Extent.of(shapes, 0).withRank(2);
    Shape a = shapes.shapeValue(2);
    Shape b = shapes.input(3, 2);
    int rowAxis = shapes.attrs().getBoolean("adjoint_a") ? 1 : 0;
    int columnAxis = shapes.attrs().getBoolean("adjoint_b") ? 0 : 1;
    Dimensions.merge(a.size(1 - rowAxis), b.size(1 - columnAxis), "The inner dimensions");
    shapes.setOutput(0, Shape.of(a.size(rowAxis), b.size(columnAxis)));
  }

  @Override
  public void run(KernelCall call) {
    Sparse a = Sparse.inBounds(call, 0);
    HostTensor b = call.input(3);
    if (adjointB) {
      b = call.scratch(b.dtype(), Shape.of(b.dim(1), b.dim(0)));
      StridedCopy.transpose(call.input(3), new int[] {1, 0}, b, call.workers());
    }
    HostTensor left = widened(a.values(), rowAxis == 1);
    HostTensor right = widened(b, adjointB);
    boolean isWide = right.dtype() == b.dtype();
    HostTensor product =
        isWide ? call.zeroedOutput(0) : HostTensor.zeros(right.dtype(), call.outputShape(0));
    loop.run(
        new Object[] {product.array(), right.array(), left.array(), product.array()},
        a.indices().column(rowAxis),
        a.indices().column(1 - rowAxis),
        a.count(),
        product.dim(0),
        product.dim(1),
        call.workers());
    if (!isWide) {
      call.setOutput(0, product.cast(b.dtype()));
    }
  }

  /** Returns the dtype in which the sums are kept. */
  private static DType sumType(DType dtype) {
    if (dtype.isFloating()) {
      return dtype == DType.FLOAT32 ? dtype : DType.FLOAT64;
    }
    return dtype.isComplex() ? DType.COMPLEX128 : DType.INT64;
  }

  private static HostTensor widened(HostTensor tensor, boolean conjugates) {
    if (!tensor.dtype().isComplex()) {
      return tensor.cast(sumType(tensor.dtype()));
    }
    Stream<Complex> values =
        Arrays.stream(tensor.toComplexes()).map(z -> conjugates ? z.conjugate() : z);
    return HostTensor.wrap(DType.COMPLEX128, tensor.shape(), values.toArray(Complex[]::new));
  }
}
