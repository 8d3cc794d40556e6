package dev.millrace.accelerator.lowering;

import dev.millrace.spi.DeviceCall;

/**
 * How the work-groups of a kernel share a matrix whose rows it adds up: the {@code Columns} struct
 * of {@code columns.h}. The sums have the same order in every run.
 *
 * @param lanes the items that share a column in a group
 * @param span the rows of a part
 */
record Columns(int rows, int columns, int lanes, int span) {
  /** Neighbouring columns that a work-group reads together, which is enough to be coalesced. */
  private static final int WIDTH = 32;

  private static final int LEAST_PER_ITEM_IN_A_PART = 16;

  /** Cuts the rows into enough parts to fill the device. There is at least one column. */
  static Columns inParts(DeviceCall call, Launch launch, int rows, int columns) {
    int lanes = lanes(launch, rows, columns);
    int across = Math.ceilDiv(columns, launch.groupSize() / lanes);
    int parts = Math.ceilDiv(KernelStream.of(call).busyGroups(), across);
    int step = lanes * LEAST_PER_ITEM_IN_A_PART;
    int span = step * Math.max(1, Math.ceilDiv(Math.ceilDiv(rows, parts), step));
    return new Columns(rows, columns, lanes, span);
  }

  /** Returns how many items should share each column of a matrix, to keep the reads coalesced. */
  static int lanes(Launch launch, int rows, int columns) {
    return Reductions.lanes(rows, launch.groupSize() / Math.min(columns, WIDTH));
  }

  /** Returns how a second kernel shares the parts' results, as the rows of its only part. */
  Columns ofParts(Launch launch) {
    return new Columns(parts(), columns, Reductions.lanes(parts(), launch.groupSize()), parts());
  }

  int parts() {
    return Math.max(1, Math.ceilDiv(rows, span));
  }

  /** Queues a kernel whose last parameter is this struct. */
  void run(Launch launch) {
    long across = Math.ceilDiv(columns, launch.groupSize() / lanes);
    launch.with(new int[] {rows, columns, lanes, span}).runGroups(across * parts());
  }
}
