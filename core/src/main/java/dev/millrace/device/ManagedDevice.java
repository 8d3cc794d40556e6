package dev.millrace.device;

import dev.millrace.eager.Facades;
import dev.millrace.graph.DeviceName;
import dev.millrace.host.HostTensor;
import dev.millrace.host.PooledBuffer;
import dev.millrace.host.RawBytes;
import dev.millrace.host.Storage;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.runtime.AttachedDevice;
import dev.millrace.runtime.AttachedKernel;
import dev.millrace.spi.Accelerator;
import dev.millrace.spi.AcceleratorInfo;
import dev.millrace.spi.CapturingStream;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceStream;
import dev.millrace.spi.OpAttributes;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An {@link Accelerator} as the runtime uses it, with its stream, its memory and the weights that
 * it has been sent. Its lock is held for every call to the accelerator, but not to wait for a
 * result.
 */
final class ManagedDevice implements AttachedDevice {
  /** The copy of an array's first bytes, which is good unless the stream has failed since. */
  private record Upload(MemoryPool.Lease lease, long bytes, int failures) {}

  /** A variable of no more integers than this is taken for a counter or a seed. */
  private static final int MOST_IN_A_COUNTER = 16;

  final DeviceQueue queue;
  final MemoryPool pool;
  final Recordings recordings = new Recordings(this);

  private final DeviceName name;
  private final String shortName;
  private final Accelerator accelerator;

  /** By array, which compares by identity. */
  private final Map<Object, Upload> uploads = new WeakHashMap<>();

  /** By the step that runs each. */
  private final Map<Reference<AttachedKernel>, DeviceKernel> kernels = new HashMap<>();

  private final ReferenceQueue<AttachedKernel> unusedKernels = new ReferenceQueue<>();
  private boolean closed;

  ManagedDevice(DeviceName name, Accelerator accelerator) {
    this.name = name;
    this.shortName = name.type() + ":" + name.index();
    this.accelerator = accelerator;
    this.queue = new DeviceQueue(accelerator);
    this.pool = new MemoryPool(shortName, accelerator, queue, recordings::dropAll);
  }

  @Override
  public DeviceName name() {
    return name;
  }

  synchronized AcceleratorInfo info() {
    recordings.dropUnused();
    return new AcceleratorInfo(shortName, accelerator.description(), pool.statistics());
  }

  @Override
  public synchronized long memoryLimit() {
    return pool.statistics().limit();
  }

  synchronized void limitMemory(long bytes) {
    pool.setLimit(bytes);
  }

  @Override
  public synchronized void limitMemoryTo(double fraction) {
    long capacity = accelerator.memoryBytes();
    if (capacity > 0) {
      pool.setLimit((long) (capacity * fraction));
    }
  }

  @Override
  public synchronized Set<String> ops() {
    return closed ? Set.of() : accelerator.ops();
  }

  @Override
  public synchronized @Nullable AttachedKernel prepare(KernelSetup setup, boolean isEager) {
    String op = setup.signature().name();
    List<DType> inputTypes = setup.signature().inputTypes(setup.attrs());
    List<DType> outputTypes = setup.signature().outputTypes(setup.attrs());
    if (!ops().contains(op) || !haveFixedSize(inputTypes) || !haveFixedSize(outputTypes)) {
      return null;
    }
    closeUnusedKernels();
    var attrs = Facades.of(OpAttributes.class).wrap(setup.attrs());
    DeviceKernel kernel =
        accelerator.kernel(
            new DeviceOp(
                op, setup.nodeName(), attrs, List.copyOf(inputTypes), List.copyOf(outputTypes)));
    if (kernel == null) {
      return null;
    }
    boolean[] recurs = new boolean[inputTypes.size()];
    for (int i = 0; i < recurs.length; i++) {
      recurs[i] = isEager || setup.constant(i) != null;
    }
    var step = new ManagedKernel(this, kernel, outputTypes, recurs);
    kernels.put(new WeakReference<>(step, unusedKernels), kernel);
    return step;
  }

  private static boolean haveFixedSize(List<DType> types) {
    return types.stream().allMatch(type -> type.byteSize() > 0);
  }

  private void closeUnusedKernels() {
    Reference<?> step = unusedKernels.poll();
    if (step != null) {
      // The graphs of a collected plan go before the kernels that they launch.
      recordings.dropUnused();
      queue.drain();
    }
    for (; step != null; step = unusedKernels.poll()) {
      Objects.requireNonNull(kernels.remove(step)).close();
    }
  }

  /** Doing this with the lock held could deadlock two devices that read from each other. */
  void fetchIfElsewhere(HostTensor value) {
    if (value.resident() != null && !holds(value)) {
      var _ = value.array();
    }
  }

  synchronized void launch(DeviceKernel kernel, ManagedCall call) {
    checkOpen();
    try {
      kernel.run(call);
    } finally {
      call.end();
      // The call holds the owners of the inputs' blocks.
      Reference.reachabilityFence(call);
    }
  }

  @Override
  public synchronized boolean captures() {
    return !closed && accelerator.wantsPooling() && stream() instanceof CapturingStream;
  }

  @Override
  public synchronized @Nullable Recording capture(
      HostTensor[] inputs, UnaryOperator<HostTensor[]> steps) {
    return captures() ? recordings.capture((CapturingStream) stream(), inputs, steps) : null;
  }

  @Override
  public void synchronize() {
    await(DeviceStream::record);
  }

  private void await(Function<DeviceStream, DeviceEvent> work) {
    DeviceEvent event;
    synchronized (this) {
      checkOpen();
      recordings.requireNoCapture("wait for the device");
      event = queue.mark(work);
    }
    event.await();
  }

  @Override
  public HostTensor copyIn(HostTensor value) {
    fetchIfElsewhere(value);
    synchronized (this) {
      checkOpen();
      return holds(value) || value.dtype().byteSize() == 0 ? value : upload(value).kept();
    }
  }

  DeviceStream stream() {
    return queue.stream();
  }

  @Override
  public boolean holds(HostTensor value) {
    if (value.resident() instanceof DeviceValue here && here.block.owner.equals(this)) {
      here.block.origin.throwIfFailed();
      return true;
    }
    return false;
  }

  /** Returns a tensor in a pooled block, which nothing holds yet. */
  HostTensor allocate(DType dtype, Shape shape) {
    long bytes = (long) Storage.sizeOf(shape) * dtype.byteSize();
    Capture capture = recordings.current();
    DeviceBlock block =
        capture != null
            ? capture.allocate(bytes)
            : new DeviceBlock(this, owner -> pool.take(bytes, owner));
    return DeviceValue.in(block, dtype, shape);
  }

  /** Returns a copy in a pooled block, which nothing holds yet. */
  HostTensor upload(HostTensor value) {
    recordings.requireNoCapture("upload an input");
    HostTensor copy = allocate(value.dtype(), value.shape());
    write(value, DeviceValue.of(copy).memory());
    return copy;
  }

  /**
   * Returns a value in this device's memory if it is there already, or is likely to come again.
   * Returns null for one that is better uploaded for each use.
   *
   * @param recurs whether the caller expects a value that cannot change to come again
   */
  @Nullable HostTensor lasting(HostTensor value, boolean recurs) {
    if (holds(value)) {
      return value;
    }
    PooledBuffer buffer = value.buffer();
    // A pooled buffer that cannot be written is the read of a variable. Sharing it pins that
    // version, after which it has no buffer.
    boolean isWeight =
        buffer == null
            ? recurs || uploads.containsKey(value.identity())
            : !buffer.isWritable()
                && (value.dtype().isFloating() || value.size() > MOST_IN_A_COUNTER);
    return isWeight ? share(value) : null;
  }

  /** Returns the one copy of a value that is kept for as long as the value itself is. */
  private HostTensor share(HostTensor value) {
    Object array = value.fetched().array();
    Upload known = uploads.get(array);
    if (known == null || known.bytes < bytes(value) || known.failures != queue.failures()) {
      recordings.requireNoCapture("upload a constant");
      known = new Upload(pool.take(bytes(value), array), bytes(value), queue.failures());
      write(value, known.lease.memory());
      uploads.put(array, known);
    }
    var block = new DeviceBlock(this, known.lease, array);
    return DeviceValue.in(block, value.dtype(), value.shape()).kept();
  }

  void write(HostTensor value, DeviceMemory target) {
    if (value.size() > 0) {
      MemorySegment direct = segment(value);
      stream()
          .upload(direct != null ? direct : MemorySegment.ofArray(RawBytes.encode(value)), target);
    }
  }

  Object download(DeviceBlock block, DType dtype, int size) {
    block.origin.throwIfFailed();
    HostTensor copy = HostTensor.zeros(dtype, Shape.of(size));
    if (size > 0) {
      MemorySegment direct = segment(copy);
      ByteBuffer encoded = ByteBuffer.allocate(direct != null ? 0 : Math.toIntExact(bytes(copy)));
      MemorySegment target = direct != null ? direct : MemorySegment.ofBuffer(encoded);
      await(stream -> stream.download(block.lease.memory(), target));
      block.origin.throwIfFailed();
      if (direct == null) {
        RawBytes.read(encoded, copy, 0, size);
      }
    }
    return copy.array();
  }

  static long bytes(HostTensor value) {
    return (long) value.size() * value.dtype().byteSize();
  }

  /** Returns the elements where they lie, or null if their array is not made of their bytes. */
  private static @Nullable MemorySegment segment(HostTensor value) {
    MemorySegment whole =
        switch (value.array()) {
          case float[] array -> MemorySegment.ofArray(array);
          case double[] array -> MemorySegment.ofArray(array);
          case byte[] array -> MemorySegment.ofArray(array);
          case short[] array -> MemorySegment.ofArray(array);
          case int[] array -> MemorySegment.ofArray(array);
          case long[] array -> MemorySegment.ofArray(array);
          default -> null;
        };
    return whole == null ? null : whole.asSlice(0, bytes(value));
  }

  synchronized void release(MemoryPool.Lease lease) {
    pool.release(lease);
  }

  private void checkOpen() {
    if (closed) {
      throw StatusCode.FAILED_PRECONDITION.error("%s has been shut down.", shortName);
    }
  }

  private void fetchVariables() {
    for (Object owner : pool.owners()) {
      DeviceValue value = owner instanceof DeviceBlock block ? block.ofVariable : null;
      try {
        if (value != null) {
          var _ = value.array();
        }
      } catch (MillraceException _) {
        // Whoever reads the variable gets that error.
      }
    }
  }

  synchronized void close() {
    if (!closed) {
      fetchVariables();
      closed = true;
      var _ = recordings.dropAll();
      queue.drain();
      kernels.values().forEach(DeviceKernel::close);
      kernels.clear();
      pool.close();
      queue.close();
    }
  }
}
