package dev.millrace.accelerator.cuda;

import static dev.millrace.accelerator.ffi.NativeLibrary.append;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dev.millrace.accelerator.ffi.NativeLibrary;
import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.accelerator.lowering.Launch;
import dev.millrace.accelerator.lowering.Matrices;
import dev.millrace.accelerator.lowering.Matrices.Matrix;
import dev.millrace.accelerator.lowering.Walk;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Matrix products by cuBLAS, in its default mode: full float32, and the same bits in every run. */
final class Cublas {
  private static final Function CREATE = new Function("cublasCreate_v2", "i p");
  private static final Function DESTROY = new Function("cublasDestroy_v2", "i p");
  private static final Function SET_STREAM = new Function("cublasSetStream_v2", "i pp");
  private static final Function SET_WORKSPACE = new Function("cublasSetWorkspace_v2", "i pll");
  private static final Function ERROR_TEXT = new Function("cublasGetStatusString", "p i");
  private static final Function STRIDED =
      new Function("cublasSgemmStridedBatched", "i piiiiiplillilplili");
  private static final Function LISTED = new Function("cublasSgemmBatched", "i piiiiipliliplii");

  private static final int ALLOCATION_FAILED = 3;

  /** What NVIDIA recommends. Without its own, cuBLAS would allocate inside captured work. */
  private static final long WORKSPACE_BYTES = 32 << 20;

  /** Listed matrices must be aligned to this many floats, since cuBLAS cannot see if they are. */
  private static final int LISTED_ALIGNMENT = 4;

  // The tensors of a batch's walk.
  private static final int A = 0;
  private static final int B = 1;
  private static final int C = 2;

  /** A matrix as cuBLAS takes it: column-major, or else marked as transposed. */
  private record Operand(DeviceTensor tensor, int role, int transposed, int leading) {
    /** Returns null if neither the rows nor the columns are dense and apart. */
    static @Nullable Operand of(Matrix matrix, int role, int rows, int columns) {
      int down = matrix.rowStride();
      int across = matrix.columnStride();
      if ((rows == 1 || down == 1) && (columns == 1 || across >= rows)) {
        return new Operand(matrix.tensor(), role, 0, columns == 1 ? rows : across);
      } else if ((columns == 1 || across == 1) && (rows == 1 || down >= columns)) {
        return new Operand(matrix.tensor(), role, 1, rows == 1 ? columns : down);
      }
      return null;
    }

    long address() {
      return CudaDevice.address(tensor.memory());
    }
  }

  private final NativeLibrary library;
  private final Queue queue;
  private final MemorySegment handle;
  private final long workspace;
  private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_FLOAT, 1f);
  private final MemorySegment zero = Arena.ofAuto().allocateFrom(JAVA_FLOAT, 0f);

  Cublas(NativeLibrary library, Queue queue) {
    this.library = library;
    this.queue = queue;
    MemorySegment created = Arena.ofAuto().allocate(ADDRESS);
    call(CREATE, created);
    handle = created.get(ADDRESS, 0);
    workspace = queue.driver.result(CudaDevice.ALLOCATE, WORKSPACE_BYTES);
    call(SET_STREAM, handle, queue.handle);
    call(SET_WORKSPACE, handle, workspace, WORKSPACE_BYTES);
  }

  /** Tells whether the matrices lie in a way that cuBLAS can take, and if so multiplies them. */
  boolean multiply(DeviceCall call, Matrices p) {
    Operand direct = Operand.of(p.c(), C, p.rows(), p.columns());
    // The result cannot be marked as transposed, but its transpose is that of b times that of a.
    boolean swaps = direct == null || direct.transposed != 0;
    int m = swaps ? p.columns() : p.rows();
    int n = swaps ? p.rows() : p.columns();
    int k = p.depth();
    Operand left = swaps ? Operand.of(p.b().transposed(), B, m, k) : Operand.of(p.a(), A, m, k);
    Operand right = swaps ? Operand.of(p.a().transposed(), A, k, n) : Operand.of(p.b(), B, k, n);
    Operand result = swaps ? Operand.of(p.c().transposed(), C, m, n) : direct;
    Walk batch = p.batch();
    if (left == null
        || right == null
        || result == null
        || (batch.rank() > 1 && !isAligned(batch))) {
      return false;
    }
    Object[] head = {handle, left.transposed, right.transposed, m, n, k, one};
    if (batch.rank() <= 1) {
      int loop = batch.rank() - 1;
      Object[] all = append(head, left.address(), left.leading, stride(batch, left, loop));
      all = append(all, right.address(), right.leading, stride(batch, right, loop), zero);
      all = append(all, result.address(), result.leading, stride(batch, result, loop));
      call(STRIDED, append(all, batch.size(loop)));
      return true;
    }
    batch.run((count, sizes, steps) -> {
      Object[] all = append(head, list(call, left, count, sizes, steps), left.leading);
      all = append(all, list(call, right, count, sizes, steps), right.leading, zero);
      call(LISTED, append(all, list(call, result, count, sizes, steps), result.leading, count));
    });
    return true;
  }

  private static long stride(Walk batch, Operand operand, int loop) {
    return batch.stride(operand.role, loop);
  }

  private static boolean isAligned(Walk batch) {
    for (int loop = 0; loop < batch.rank(); loop++) {
      for (int tensor : List.of(A, B, C)) {
        if (batch.stride(tensor, loop) % LISTED_ALIGNMENT != 0) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns the address of a list of the matrices' addresses. */
  private static long list(DeviceCall call, Operand first, int count, int[] sizes, int[][] steps) {
    DeviceTensor list = call.allocate(DType.INT64, Shape.of(count));
    Launch.of(call, CudaStream.POINTERS, "list_matrices")
        .with(count, sizes, first.tensor, steps[first.role], list)
        .runItems(count);
    return CudaDevice.address(list.memory());
  }

  private void call(Function function, Object... arguments) {
    queue.driver.enter();
    int status = (Integer) library.call(function, arguments);
    if (status != 0) {
      throw (status == ALLOCATION_FAILED ? StatusCode.RESOURCE_EXHAUSTED : StatusCode.INTERNAL)
          .error(
              "cuBLAS failed in %s: %s.",
              function.symbol(),
              NativeLibrary.string((MemorySegment) library.call(ERROR_TEXT, status)));
    }
  }

  void close() {
    call(DESTROY, handle);
    queue.driver.call(CudaDevice.FREE, workspace);
  }
}
