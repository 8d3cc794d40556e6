package dev.millrace.accelerator.cuda;

import static java.lang.System.Logger.Level.DEBUG;

import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * Times cuDNN's engines and our own kernel the first time that it meets a problem, and from then on
 * runs the best. Ours wins where there are few results, which cuDNN leaves to few processors.
 */
final class CudnnTuner {
  private static final System.Logger LOG = System.getLogger(CudnnTuner.class.getName());

  private static final int REMEMBERED_PROBLEMS = 1024;

  // Winograd's transforms take several times the room of the tensors.
  private static final long LEAST_WORKSPACE = 32 << 20;
  private static final long MOST_WORKSPACE = 1 << 30;
  private static final int WORKSPACE_PER_BYTE = 6;

  private static final int TIMED_RUNS = 2;

  /** An engine's time leaves out rearranging the filter, and the pass that adds a bias. */
  private static final double HANDICAP = 1.1;

  private final Cudnn cudnn;
  private final Queue queue;

  /** The least recently used comes first. A problem that is left to the rival has no plan. */
  private final SequencedMap<CudnnProblem, Optional<CudnnPlan>> best =
      new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);

  CudnnTuner(Cudnn cudnn, Queue queue) {
    this.cudnn = cudnn;
    this.queue = queue;
  }

  boolean hasLost(CudnnProblem problem) {
    return Optional.empty().equals(best.get(problem));
  }

  /** Runs a problem on its image, filter and output, unless no engine beats the rival. */
  boolean run(DeviceCall call, CudnnProblem problem, List<DeviceTensor> tensors, Runnable rival) {
    long[] addresses =
        tensors.stream().mapToLong(tensor -> CudaDevice.address(tensor.memory())).toArray();
    Optional<CudnnPlan> plan = best.get(problem);
    if (plan == null) {
      long bytes = tensors.stream().mapToLong(DeviceTensor::size).sum() * Float.BYTES;
      long room = Math.clamp(WORKSPACE_PER_BYTE * bytes, LEAST_WORKSPACE, MOST_WORKSPACE);
      List<CudnnPlan> candidates = CudnnPlan.candidates(cudnn, problem, room);
      // Nothing runs during a capture, which gets here only for a problem that was forgotten.
      plan =
          candidates.isEmpty() || queue.isCapturing()
              ? candidates.stream().findFirst()
              : fastest(call, problem, candidates, addresses, rival);
      best.put(problem, plan);
      if (best.size() > REMEMBERED_PROBLEMS) {
        best.pollFirstEntry();
      }
    }
    plan.ifPresent(chosen -> {
      queue.retain(chosen);
      chosen.run(addresses, workspace(call, chosen.workspaceBytes()));
    });
    return plan.isPresent();
  }

  private Optional<CudnnPlan> fastest(
      DeviceCall call,
      CudnnProblem problem,
      List<CudnnPlan> candidates,
      long[] addresses,
      Runnable rival) {
    long room = candidates.stream().mapToLong(CudnnPlan::workspaceBytes).max().orElseThrow();
    long workspace = workspace(call, room);
    CudnnPlan fastest = null;
    long least = time(problem, "our kernel", rival);
    for (CudnnPlan plan : candidates) {
      long nanos = time(problem, "engine " + plan.engine(), () -> plan.run(addresses, workspace));
      if (nanos * HANDICAP < least) {
        least = (long) (nanos * HANDICAP);
        fastest = plan;
      }
    }
    return Optional.ofNullable(fastest);
  }

  /**
   * Times a graph of the work, since the host can take longer to queue it than the GPU to run it.
   */
  private long time(CudnnProblem problem, String name, Runnable work) {
    work.run();
    DeviceGraph graph = queue.capture(work);
    try {
      graph.launch();
      queue.record().await();
      long start = System.nanoTime();
      for (int i = 0; i < TIMED_RUNS; i++) {
        graph.launch();
      }
      queue.record().await();
      long nanos = (System.nanoTime() - start) / TIMED_RUNS;
      LOG.log(DEBUG, () -> "%s: %s takes %d ns".formatted(problem, name, nanos));
      return nanos;
    } finally {
      graph.close();
    }
  }

  private static long workspace(DeviceCall call, long bytes) {
    return CudaDevice.address(call.allocate(DType.UINT8, Shape.of(bytes)).memory());
  }
}
