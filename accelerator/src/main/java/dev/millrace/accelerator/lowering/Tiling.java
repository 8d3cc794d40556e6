package dev.millrace.accelerator.lowering;

import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * Shares out a batch of products among the work-groups of a kernel that uses {@code tiles.h}. Where
 * the results have too few tiles to keep the device busy, the depth is cut into parts too, whose
 * sums are then added in a fixed order.
 */
record Tiling(int matrices, int rows, int columns, int depth) {
  private static final int LEAST_DEPTH_OF_A_PART = 64;

  /**
   * Runs a kernel whose parameters are the tiling, the results, the epilogue and then {@code rest}.
   */
  void run(
      DeviceCall call, Launch launch, DeviceTensor results, Epilogue epilogue, List<Object> rest) {
    int across = Math.ceilDiv(columns, 4 * launch.side());
    int down = Math.ceilDiv(rows, 4 * launch.side());
    long tiles = (long) matrices * across * down;
    // Only a launch that writes every result can have them all replaced by the sums of its parts.
    boolean isWhole = (long) matrices * rows * columns == results.size();
    long wanted =
        Math.min(KernelStream.of(call).busyGroups() / tiles, depth / LEAST_DEPTH_OF_A_PART);
    int span = Math.ceilDiv(depth, isWhole && wanted > 1 ? (int) wanted : 1);
    int parts = Math.ceilDiv(depth, span);
    int[] tiling =
        Structs.of(
            new int[] {rows, columns, depth, span, results.size()},
            Divisor.of(across),
            Divisor.of(down),
            Divisor.of(parts));
    if (parts == 1) {
      launch.with(tiling, results, epilogue.asStored(), rest).runGroups(tiles);
      return;
    }
    DeviceTensor sums = call.allocate(DType.FLOAT32, Shape.of(parts, results.size()));
    launch.with(tiling, sums, Epilogue.none(sums).asStored(), rest).runGroups(tiles * parts);
    Reductions.along(call, Reductions.Reducer.SUM, sums, results.size(), 1, results);
  }
}
