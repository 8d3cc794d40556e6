package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.lowering.Convolution;
import dev.millrace.accelerator.lowering.KernelStream;
import dev.millrace.accelerator.lowering.Matrices;
import dev.millrace.accelerator.lowering.Source;
import dev.millrace.accelerator.lowering.Transfers;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stream of the CUDA device. cuBLAS and cuDNN are slow to start, so each waits to be needed. */
final class CudaStream implements KernelStream {
  static final Source POINTERS =
      new Source("pointers.cu", "", Source.read(CudaStream.class, "pointers.cu"));

  private final Card card;
  private final Toolkit toolkit;
  private final Queue queue;
  private final Transfers transfers;
  private final Modules modules;
  private @Nullable Cublas products;
  private @Nullable CudnnConvolutions convolutions;

  CudaStream(Card card, Driver context, Toolkit toolkit) {
    this.card = card;
    this.toolkit = toolkit;
    this.queue = new Queue(context);
    this.transfers = new Transfers(queue);
    this.modules = new Modules(queue, new Nvrtc(toolkit.nvrtc(), card.architecture()));
  }

  @Override
  public void upload(MemorySegment source, DeviceMemory target) {
    transfers.upload(source, target);
  }

  @Override
  public DeviceEvent download(DeviceMemory source, MemorySegment target) {
    return transfers.download(source, target);
  }

  @Override
  public DeviceEvent record() {
    return queue.record();
  }

  @Override
  public void copy(List<Copy> copies) {
    BatchedCopies.run(kernel(POINTERS, "copy_many"), copies);
  }

  @Override
  public DeviceGraph capture(Runnable work) {
    return queue.capture(work);
  }

  @Override
  public Compiled kernel(Source source, String name) {
    return modules.kernel(source, name);
  }

  @Override
  public int computeUnits() {
    return card.multiprocessors();
  }

  @Override
  public boolean multiply(DeviceCall call, Matrices product) {
    if (products == null) {
      products = new Cublas(toolkit.cublas(), queue);
    }
    return products.multiply(call, product);
  }

  @Override
  public boolean convolve(DeviceCall call, Convolution convolution, Runnable rival) {
    if (convolutions == null) {
      convolutions = new CudnnConvolutions(new Cudnn(toolkit.cudnn(), queue), queue);
    }
    return convolutions.run(call, convolution, rival);
  }

  @Override
  public void close() {
    if (products != null) {
      products.close();
    }
    if (convolutions != null) {
      convolutions.close();
    }
    modules.close();
    transfers.close();
    queue.close();
  }
}
