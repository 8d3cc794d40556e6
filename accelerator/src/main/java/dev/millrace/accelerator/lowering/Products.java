package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.areFloats;

import dev.millrace.accelerator.lowering.Matrices.Matrix;
import dev.millrace.graph.Attributes;
import dev.millrace.ops.EinsumEquation;
import dev.millrace.ops.Fusion;
import dev.millrace.ops.ProductIndex;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** Matrix products and einsums, as batches of matrices that are read and written where they lie. */
final class Products {
  private static final Source SOURCE = Source.of("tiles.h", "product.c");
  private static final Source THIN = Source.of("thin_product.c");

  /** With fewer rows or columns than this, a tile would be nearly all padding. */
  private static final int LEAST_TO_TILE = 4;

  /** Even so, tiles are quicker from this depth on, since several groups can share a sum. */
  private static final int LONG_DEPTH = 256;

  // The tensors of a walk.
  private static final int A = 0;
  private static final int B = 1;
  private static final int C = 2;

  private Products() {}

  static void register(KernelTable table) {
    add(table, "MatMul", attrs -> matrices(attrs, "transpose_a", "transpose_b"));
    add(
        table,
        "BatchMatMul BatchMatMulV2 BatchMatMulV3 " + Fusion.MAT_MUL,
        attrs -> matrices(attrs, "adj_x", "adj_y"));
    add(table, "Einsum " + Fusion.EINSUM, Products::einsum);
  }

  /** A product may have operands of other dtypes than its result. */
  private static void add(
      KernelTable table, String ops, Function<Attributes, DeviceKernel> factory) {
    table.add(ops, (use, attrs) -> areFloats(use.inputTypes()) ? factory.apply(attrs) : null);
  }

  private static DeviceKernel matrices(Attributes attrs, String firstFlag, String secondFlag) {
    boolean transposeX = attrs.getBoolean(firstFlag);
    boolean transposeY = attrs.getBoolean(secondFlag);
    return Epilogue.after(
        attrs,
        (call, output, epilogue) -> {
          DeviceTensor x = call.input(0);
          DeviceTensor y = call.input(1);
          List<ProductIndex> indexes =
              ProductIndex.ofMatrices(x.shape(), transposeX, y.shape(), transposeY);
          multiply(call, indexes, x, y, output, epilogue);
        });
  }

  private static DeviceKernel einsum(Attributes attrs) {
    EinsumEquation given = EinsumEquation.parse(attrs.getString("equation"));
    boolean isUnary = given.inputs().size() == 1;
    EinsumEquation equation =
        isUnary
            ? new EinsumEquation(List.of(given.inputs().getFirst(), ""), given.output())
            : given;
    boolean isDiagonal = given.output().chars().distinct().count() < given.output().length();
    return Epilogue.after(
        attrs,
        (call, output, epilogue) -> {
          DeviceTensor x = call.input(0);
          DeviceTensor y = isUnary ? call.allocate(DType.FLOAT32, Shape.scalar()) : call.input(1);
          if (isUnary) {
            View.fill(call, y, 1);
          }
          if (isDiagonal) {
            View.fill(call, output, 0);
          }
          EinsumEquation expanded = equation.expand(List.of(x.shape(), y.shape()));
          multiply(
              call, ProductIndex.ofEinsum(expanded, x.shape(), y.shape()), x, y, output, epilogue);
        });
  }

  /** Computes {@code c}, whose operands are not empty. */
  static void multiply(
      DeviceCall call,
      List<ProductIndex> given,
      DeviceTensor a,
      DeviceTensor b,
      DeviceTensor c,
      Epilogue epilogue) {
    List<ProductIndex> free = select(given, true, ProductIndex::result);
    List<ProductIndex> summed = select(given, false, ProductIndex::left);
    if (walk(summed).rank() > 1) {
      // The kernels sum along one stride, so both operands get the summed indexes last.
      List<ProductIndex> all = new ArrayList<>(free);
      all.addAll(summed);
      DeviceTensor left = pack(call, a, all);
      all.replaceAll(ProductIndex::swapped);
      DeviceTensor right = pack(call, b, all);
      all.replaceAll(ProductIndex::swapped);
      multiply(call, all, left, right, c, epilogue);
    } else if (!free.isEmpty() && free.getLast().right() == 0 && free.getLast().left() != 0) {
      // Neighbours in the result are to be columns, which come from the right operand.
      multiply(call, given.stream().map(ProductIndex::swapped).toList(), b, a, c, epilogue);
    } else {
      launch(call, walk(free), walk(summed), List.of(a, b, c), epilogue);
    }
  }

  /** Returns the indexes that the result has, or lacks, from the largest stride down. */
  private static List<ProductIndex> select(
      List<ProductIndex> all, boolean free, ToIntFunction<ProductIndex> stride) {
    return all.stream()
        .filter(index -> index.size() > 1 && (index.result() != 0) == free)
        .sorted(Comparator.comparingInt(stride).reversed())
        .toList();
  }

  private static Walk walk(List<ProductIndex> indexes) {
    return new Walk(
        indexes.stream().mapToInt(ProductIndex::size).toArray(),
        indexes.stream().mapToInt(ProductIndex::left).toArray(),
        indexes.stream().mapToInt(ProductIndex::right).toArray(),
        indexes.stream().mapToInt(ProductIndex::result).toArray());
  }

  /** Copies the left operand into the order of the indexes, and gives them its new strides. */
  private static DeviceTensor pack(DeviceCall call, DeviceTensor left, List<ProductIndex> indexes) {
    int[] sizes = new int[indexes.size()];
    int[] strides = new int[sizes.length];
    for (int i = sizes.length - 1, stride = 1; i >= 0; i--) {
      ProductIndex index = indexes.get(i);
      boolean isAbsent = index.left() == 0 && index.result() != 0;
      sizes[i] = isAbsent ? 1 : index.size();
      strides[i] = index.left();
      indexes.set(
          i, new ProductIndex(index.size(), isAbsent ? 0 : stride, index.right(), index.result()));
      stride *= sizes[i];
    }
    return new View(left, sizes, 0, strides).pack(call);
  }

  /** Returns the longest loop that an operand stands still in, or -1. */
  private static int longestWithout(Walk free, int operand) {
    return IntStream.range(0, free.rank())
        .filter(loop -> free.stride(operand, loop) == 0)
        .boxed()
        .max(Comparator.comparingInt(free::size))
        .orElse(-1);
  }

  private static void launch(
      DeviceCall call, Walk free, Walk summed, List<DeviceTensor> tensors, Epilogue epilogue) {
    int depth = summed.rank() - 1;
    int rows = longestWithout(free, B);
    int columns = longestWithout(free, A);
    var product =
        new Matrices(
            free.size(rows),
            free.size(columns),
            summed.size(depth),
            new Matrix(tensors.get(A), free.stride(A, rows), summed.stride(A, depth)),
            new Matrix(tensors.get(B), summed.stride(B, depth), free.stride(B, columns)),
            new Matrix(tensors.get(C), free.stride(C, rows), free.stride(C, columns)),
            free.without(rows, columns));
    if (isThin(product)) {
      free.run((count, sizes, steps) ->
          Launch.of(call, THIN, "thin_product")
              .with(count, product.depth(), sizes)
              .with(tensors.get(A), steps[A], product.a().columnStride())
              .with(tensors.get(B), steps[B], product.b().rowStride())
              .with(tensors.get(C), steps[C], epilogue.asStored())
              .runItems(count));
    } else if (!KernelStream.of(call).multiply(call, product)) {
      inTiles(call, product, epilogue);
    }
  }

  private static boolean isThin(Matrices product) {
    return Math.min(product.rows(), product.columns()) < LEAST_TO_TILE
        && (product.depth() < LONG_DEPTH
            || (product.batch().rank() > 0
                && Math.max(product.rows(), product.columns()) < LEAST_TO_TILE));
  }

  private static void inTiles(DeviceCall call, Matrices product, Epilogue epilogue) {
    Matrix a = product.a();
    Matrix b = product.b();
    Matrix c = product.c();
    Walk.Part part =
        (count, sizes, steps) ->
            new Tiling(SOURCE, "product", count, product.rows(), product.columns(), product.depth())
                .run(
                    call,
                    c.tensor(),
                    epilogue,
                    sizes,
                    List.of(a.tensor(), steps[A], a.strides()),
                    List.of(b.tensor(), steps[B], b.strides()),
                    List.of(steps[C], c.strides()));
    product.batch().run(part);
  }
}
