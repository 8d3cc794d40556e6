package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.accelerator.lowering.KernelTable;
import dev.millrace.spi.Accelerator;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceStream;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One GPU. Its context is made at its first use, and lasts as long as the process. */
final class CudaDevice implements Accelerator {
  static final Function ALLOCATE = new Function("cuMemAlloc_v2", "i pl");
  static final Function FREE = new Function("cuMemFree_v2", "i l");

  /** A {@code CUdeviceptr}. */
  record Block(long address) implements DeviceMemory {}

  private final Card card;
  private final Toolkit toolkit;
  private final KernelTable kernels = new KernelTable(/* hasDoubles= */ true);
  private @Nullable Driver context;

  CudaDevice(Card card, Toolkit toolkit) {
    this.card = card;
    this.toolkit = toolkit;
  }

  static long address(DeviceMemory memory) {
    return ((Block) memory).address;
  }

  private Driver context() {
    if (context == null) {
      context = card.driver().on(card.id());
    }
    return context;
  }

  @Override
  public String description() {
    return card.name() + " (CUDA)";
  }

  @Override
  public long memoryBytes() {
    return card.memoryBytes();
  }

  @Override
  public @Nullable DeviceMemory allocate(long bytes) {
    try {
      return new Block(context().result(ALLOCATE, bytes));
    } catch (MillraceException e) {
      if (e.code() != StatusCode.RESOURCE_EXHAUSTED) {
        throw e;
      }
      return null;
    }
  }

  @Override
  public void free(DeviceMemory memory) {
    context().call(FREE, address(memory));
  }

  @Override
  public DeviceStream newStream() {
    return new CudaStream(card, context(), toolkit);
  }

  @Override
  public Set<String> ops() {
    return kernels.ops();
  }

  @Override
  public @Nullable DeviceKernel kernel(DeviceOp op) {
    return kernels.find(op);
  }
}
