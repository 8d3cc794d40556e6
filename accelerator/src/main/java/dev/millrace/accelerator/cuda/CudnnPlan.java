package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.cuda.Cudnn.Descriptor;
import dev.millrace.accelerator.lowering.Convolution.Target;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One of cuDNN's engines, made ready for a problem. It is freed once it is unreachable. */
record CudnnPlan(
    Cudnn cudnn, Descriptor configuration, Descriptor plan, long engine, long workspaceBytes) {
  // The kinds of descriptors.
  private static final int ENGINE = 2;
  private static final int CONFIGURATION = 3;
  private static final int HEURISTIC = 4;
  private static final int PLAN = 5;
  private static final int TENSORS = 16;

  // Their attributes.
  private static final int HEURISTIC_MODE = 200;
  private static final int HEURISTIC_GRAPH = 201;
  private static final int HEURISTIC_RESULTS = 202;
  private static final int CONFIGURATION_ENGINE = 300;
  private static final int PLAN_HANDLE = 400;
  private static final int PLAN_CONFIGURATION = 401;
  private static final int PLAN_WORKSPACE = 402;
  private static final int TENSOR_IDS = 1000;
  private static final int TENSOR_ADDRESSES = 1001;
  private static final int WORKSPACE_ADDRESS = 1003;
  private static final int ENGINE_INDEX = 1301;
  private static final int ENGINE_NUMERICAL_NOTES = 1303;
  private static final int ENGINE_BEHAVIOR_NOTES = 1305;

  /** The usual heuristic, and then the list of engines that take nearly any problem. */
  private static final List<Integer> HEURISTICS = List.of(3, 2);

  /**
   * The notes of engines that use tensor cores, narrow their inputs, narrow their sums, use an FFT,
   * or add in an order that varies.
   */
  private static final List<Integer> INEXACT = List.of(0, 1, 2, 3, 4);

  private static final int WINOGRAD = 5;
  private static final int COMPILES_AT_RUN_TIME = 0;
  private static final int MOST_CANDIDATES = 10;

  /** Returns plans in full float32 that need no more than this workspace, likeliest first. */
  static List<CudnnPlan> candidates(Cudnn cudnn, CudnnProblem problem, long mostWorkspace) {
    List<CudnnPlan> plans = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      Descriptor graph = problem.describe(cudnn, arena);
      for (int mode : HEURISTICS) {
        for (Descriptor configuration : suggestions(cudnn, graph, mode, arena)) {
          Descriptor engine = configuration.getParts(CONFIGURATION_ENGINE, ENGINE, 1).getFirst();
          if (plans.size() < MOST_CANDIDATES && isAcceptable(engine, problem)) {
            Descriptor plan =
                cudnn
                    .descriptor(PLAN, Arena.ofAuto())
                    .handle(PLAN_HANDLE)
                    .part(PLAN_CONFIGURATION, configuration);
            if (plan.finishIfSupported() && plan.getLong(PLAN_WORKSPACE) <= mostWorkspace) {
              long index = engine.getLong(ENGINE_INDEX);
              plans.add(
                  new CudnnPlan(cudnn, configuration, plan, index, plan.getLong(PLAN_WORKSPACE)));
            }
          }
        }
      }
    }
    return plans;
  }

  private static List<Descriptor> suggestions(
      Cudnn cudnn, Descriptor graph, int mode, Arena arena) {
    Descriptor heuristic =
        cudnn
            .descriptor(HEURISTIC, arena)
            .part(HEURISTIC_GRAPH, graph)
            .choice(HEURISTIC_MODE, Cudnn.HEURISTIC_MODE, mode);
    int count = heuristic.finishIfSupported() ? heuristic.countParts(HEURISTIC_RESULTS) : 0;
    return count == 0 ? List.of() : heuristic.getParts(HEURISTIC_RESULTS, CONFIGURATION, count);
  }

  /**
   * Winograd's method mixes the pixels of a tile, so that a huge or infinite one spoils results
   * that it has no part in. Only a filter's gradient sums over all pixels anyway.
   */
  private static boolean isAcceptable(Descriptor engine, CudnnProblem problem) {
    List<Integer> notes = engine.getNotes(ENGINE_NUMERICAL_NOTES, Cudnn.NUMERICAL_NOTE);
    return Collections.disjoint(notes, INEXACT)
        && (problem.target() == Target.FILTER || !notes.contains(WINOGRAD))
        && !engine
            .getNotes(ENGINE_BEHAVIOR_NOTES, Cudnn.BEHAVIOR_NOTE)
            .contains(COMPILES_AT_RUN_TIME);
  }

  /** Queues the convolution, given the addresses of the image, the filter and the output. */
  void run(long[] tensors, long workspace) {
    try (Arena arena = Arena.ofConfined()) {
      cudnn.execute(
          plan,
          cudnn
              .descriptor(TENSORS, arena)
              .longs(TENSOR_IDS, CudnnProblem.IDS.stream().mapToLong(id -> id).toArray())
              .addresses(TENSOR_ADDRESSES, tensors)
              .addresses(WORKSPACE_ADDRESS, workspace)
              .finish());
    }
  }
}
