package dev.millrace.accelerator.lowering;

import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/**
 * Shares out a batch of products among the work-groups of a kernel that uses {@code tiles.h}. Where
 * the results have too few tiles to keep the device busy, the depth is cut into parts too, whose
 * sums are then added in a fixed order.
 */
record Tiling(Source source, String kernel, int matrices, int rows, int columns, int depth) {
  private static final int LEAST_DEPTH_OF_A_PART = 64;
  private static final int LARGE_TILE = 128 * 64;

  /** The rows and the columns of an item's results. */
  private record Share(int down, int across) {}

  /**
   * Tiles of twice the size need fewer loads for each product, but only pay if every processor gets
   * a few. Twice that size again takes so many registers that it is slower.
   */
  private Share share(DeviceCall call) {
    long large = (long) matrices * rows * columns / LARGE_TILE;
    boolean isPlenty = large >= 2L * KernelStream.of(call).computeUnits();
    return !isPlenty ? new Share(4, 4) : rows >= columns ? new Share(8, 4) : new Share(4, 8);
  }

  /** Runs the kernel, whose parameters are the tiling, the results, the epilogue and the rest. */
  void run(DeviceCall call, DeviceTensor results, Epilogue epilogue, Object... rest) {
    Share share = share(call);
    var launch =
        Launch.of(call, source.define("DOWN", share.down).define("ACROSS", share.across), kernel);
    int across = Math.ceilDiv(columns, share.across * launch.side());
    int down = Math.ceilDiv(rows, share.down * launch.side());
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
      launch.with(tiling, results, epilogue.asStored()).with(rest).runGroups(tiles);
      return;
    }
    DeviceTensor sums = call.allocate(DType.FLOAT32, Shape.of(parts, results.size()));
    launch.with(tiling, sums, Epilogue.none(sums).asStored()).with(rest).runGroups(tiles * parts);
    Reductions.along(call, Reductions.Reducer.SUM, sums, results.size(), 1, results);
  }
}
