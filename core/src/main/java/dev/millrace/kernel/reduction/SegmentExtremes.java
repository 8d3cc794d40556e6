package dev.millrace.kernel.reduction;

import dev.millrace.cpu.loops.ScatterLoop;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * Maxima or minima of segments of floats, which treat NaN as TensorFlow's do: a NaN takes the place
 * of the extreme so far, and the next row takes the NaN's. The columns that TensorFlow's sorted ops
 * reduce on vectors pass over NaN instead.
 */
final class SegmentExtremes {
  private static final int VECTOR_BYTES = 32;

  private final boolean sorted;
  private final ScatterLoop loop;

  /** What an empty segment gets. For unsorted ids it also bounds the others. */
  private final HostTensor start;

  SegmentExtremes(Reducer reducer, DType dtype, boolean sorted) {
    this.sorted = sorted;
    start = HostTensor.of(dtype, Shape.scalar(), reducer.finiteIdentity(dtype));
    Expr total = Expr.input(0, dtype);
    Expr value = Expr.input(1, dtype);
    Expr next =
        (reducer == Reducer.MAX ? value.less(total) : total.less(value)).select(total, value);
    if (sorted) {
      Expr width = Expr.position().rowLength();
      Expr vectorColumns = width.and(width.bits(-VECTOR_BYTES / dtype.byteSize()));
      Expr passesOver = Expr.position().less(vectorColumns).and(value.is(value).not());
      next =
          passesOver.select(
              total.is(total).select(total, total.constant(reducer.identity())), next);
    }
    String name = (sorted ? "SortedExtreme" : "UnsortedExtreme").concat(reducer.name());
    loop = ScatterLoop.of(Formula.of(name, List.of(dtype, dtype), List.of(next)));
  }

  static boolean applies(Reducer reducer, DType dtype) {
    return dtype.isFloating() && (reducer == Reducer.MAX || reducer == Reducer.MIN);
  }

  void run(KernelCall call, Segments segments, HostTensor output) {
    HostTensor data = call.input(0);
    StridedCopy.fill(start, output, call.workers());
    Segments rest = sorted ? segments.takeFirstRows(data, output) : segments;
    rest.combine(call.workers(), loop, data, output);
  }
}
