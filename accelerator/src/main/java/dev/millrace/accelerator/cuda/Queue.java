package dev.millrace.accelerator.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.accelerator.lowering.Transfers;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A {@code CUstream}, with its events, its copies and its graphs. */
final class Queue implements Transfers.Bus {
  private static final Function CREATE = new Function("cuStreamCreate", "i pi");
  private static final Function DESTROY = new Function("cuStreamDestroy_v2", "i p");
  private static final Function CREATE_EVENT = new Function("cuEventCreate", "i pi");
  private static final Function RECORD_EVENT = new Function("cuEventRecord", "i pp");
  private static final Function AWAIT_EVENT = new Function("cuEventSynchronize", "i p");
  private static final Function DESTROY_EVENT = new Function("cuEventDestroy_v2", "i p");
  private static final Function ALLOCATE = new Function("cuMemHostAlloc", "i pli");
  private static final Function FREE = new Function("cuMemFreeHost", "i p");
  private static final Function UPLOAD = new Function("cuMemcpyHtoDAsync_v2", "i lplp");
  private static final Function DOWNLOAD = new Function("cuMemcpyDtoHAsync_v2", "i pllp");
  private static final Function BEGIN_CAPTURE = new Function("cuStreamBeginCapture_v2", "i pi");
  private static final Function END_CAPTURE = new Function("cuStreamEndCapture", "i pp");
  private static final Function DESTROY_GRAPH = new Function("cuGraphDestroy", "i p");
  private static final Function INSTANTIATE = new Function("cuGraphInstantiateWithFlags", "i ppl");
  private static final Function LAUNCH_GRAPH = new Function("cuGraphLaunch", "i pp");
  private static final Function DESTROY_INSTANCE = new Function("cuGraphExecDestroy", "i p");

  private static final int APART_FROM_DEFAULT_STREAM = 1;
  private static final int WITHOUT_TIMING = 2;

  /** The other modes forbid allocating during a capture, and tie it to one system thread. */
  private static final int RELAXED = 2;

  final Driver driver;
  final MemorySegment handle;

  /** What the work that is being captured depends on. */
  private @Nullable Set<Object> retained;

  Queue(Driver driver) {
    this.driver = driver;
    this.handle = driver.create(CREATE, APART_FROM_DEFAULT_STREAM);
  }

  @Override
  public MemorySegment allocateLocked(long bytes) {
    return driver.create(ALLOCATE, bytes, 0).reinterpret(bytes);
  }

  @Override
  public void freeLocked(MemorySegment piece) {
    driver.call(FREE, piece);
  }

  @Override
  public void write(MemorySegment piece, DeviceMemory target, long offset) {
    driver.call(UPLOAD, CudaDevice.address(target) + offset, piece, piece.byteSize(), handle);
  }

  @Override
  public void read(DeviceMemory source, long offset, MemorySegment piece) {
    driver.call(DOWNLOAD, piece, CudaDevice.address(source) + offset, piece.byteSize(), handle);
  }

  @Override
  public DeviceEvent record() {
    MemorySegment event = driver.create(CREATE_EVENT, WITHOUT_TIMING);
    driver.call(RECORD_EVENT, event, handle);
    return () -> {
      int status = driver.status(AWAIT_EVENT, event);
      var _ = driver.status(DESTROY_EVENT, event);
      driver.check(AWAIT_EVENT, status);
    };
  }

  boolean isCapturing() {
    return retained != null;
  }

  /** Keeps an object reachable for as long as any graph that is being captured. */
  void retain(Object needed) {
    if (retained != null) {
      retained.add(needed);
    }
  }

  DeviceGraph capture(Runnable work) {
    MemorySegment graph = Arena.ofAuto().allocate(ADDRESS);
    Set<Object> needed = new HashSet<>();
    driver.call(BEGIN_CAPTURE, handle, RELAXED);
    retained = needed;
    try {
      int status;
      try {
        work.run();
      } finally {
        retained = null;
        status = driver.status(END_CAPTURE, handle, graph);
      }
      driver.check(END_CAPTURE, status);
      return new Graph(driver.create(INSTANTIATE, graph.get(ADDRESS, 0), 0L), needed);
    } finally {
      if (graph.get(ADDRESS, 0).address() != 0) {
        driver.call(DESTROY_GRAPH, graph.get(ADDRESS, 0));
      }
    }
  }

  void close() {
    driver.call(DESTROY, handle);
  }

  private final class Graph implements DeviceGraph {
    private final MemorySegment instance;
    private final Set<Object> needed;

    Graph(MemorySegment instance, Set<Object> needed) {
      this.instance = instance;
      this.needed = needed;
    }

    @Override
    public void launch() {
      driver.call(LAUNCH_GRAPH, instance, handle);
    }

    @Override
    public void close() {
      driver.call(DESTROY_INSTANCE, instance);
      needed.clear();
    }
  }
}
