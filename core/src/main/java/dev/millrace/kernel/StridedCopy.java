package dev.millrace.kernel;

import dev.millrace.cpu.loops.RowPacker;
import dev.millrace.cpu.loops.Transposition;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.ops.Dimensions;
import dev.millrace.threads.Workers;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves a block of elements between arrays of any one {@link Storage}, with any strides.
 *
 * <p>Axes that continue each other are merged first. The two innermost that remain are cut into
 * tiles that fit the first-level cache, and threads share out the tiles.
 */
public final class StridedCopy {
  /** The shortest run for which a bulk copy beats a loop. */
  private static final int BULK = 8;

  private static final int FEW_ROWS = 32;
  private static final int TILE_HEIGHT = 16;
  private static final int TILE_AREA = 4096;
  private static final int LONGEST_RUN = 1 << 15;

  private static final Comparator<Axis> OUTERMOST_FIRST =
      (a, b) -> Math.abs(b.toStride) - Math.abs(a.toStride);

  private record Axis(int size, int fromStride, int toStride) {
    static final Axis UNIT = new Axis(1, 0, 0);

    boolean isBulk() {
      return toStride == 1 && (fromStride == 1 || fromStride == 0) && size >= BULK;
    }

    /** Tells whether neighbouring elements are read from the same line of the cache. */
    boolean isClose() {
      return Math.abs(fromStride) < BULK;
    }

    Axis inTiles(int side) {
      return new Axis(Math.ceilDiv(size, side), side * fromStride, side * toStride);
    }
  }

  private final Object from;
  private final Object to;
  private final Axis rows;
  private final Axis columns;
  private final int tileRows;
  private final int tileColumns;

  /** Whether each row of a tile is read from adjacent places, and written after the one before. */
  private final boolean joinsRows;

  /** Of such rows, or else of the elements of one row. */
  private final @Nullable RowPacker packer;

  /** The outer axes, then the rows and the columns of tiles. */
  private final Axis[] grid;

  private StridedCopy(List<Axis> axes, Object from, Object to) {
    this.from = from;
    this.to = to;
    columns = axes.isEmpty() ? Axis.UNIT : axes.removeLast();
    rows = axes.isEmpty() ? Axis.UNIT : axes.remove(partner(axes, columns));
    int height = columns.isClose() && rows.fromStride != 1 ? 1 : Math.min(rows.size, TILE_HEIGHT);
    tileColumns = Math.min(columns.size, columns.isBulk() ? LONGEST_RUN : TILE_AREA / height);
    tileRows = Math.clamp(TILE_AREA / tileColumns, 1, rows.size);
    joinsRows =
        columns.fromStride == 1
            && columns.toStride == 1
            && rows.toStride == columns.size
            && tileColumns == columns.size;
    if (!(from instanceof float[]) || columns.toStride != 1 || columns.fromStride == 0) {
      packer = null;
    } else if (joinsRows) {
      packer = RowPacker.of(columns.size, rows.fromStride, rows.size);
    } else {
      packer = columns.isBulk() ? null : RowPacker.of(1, columns.fromStride, columns.size);
    }
    axes.add(rows.inTiles(tileRows));
    axes.add(columns.inTiles(tileColumns));
    grid = axes.toArray(new Axis[0]);
  }

  /** Picks the axis to tile with the last: in a transpose, the one that reads adjacent elements. */
  private static int partner(List<Axis> axes, Axis columns) {
    if (Math.abs(columns.fromStride) > 1) {
      for (int i = 0; i < axes.size(); i++) {
        if (axes.get(i).fromStride == 1) {
          return i;
        }
      }
    }
    return axes.size() - 1;
  }

  /** Copies {@code dims} elements; strides are in elements, and may be zero or negative. */
  public static void copy(
      int[] dims,
      Object from,
      int fromOffset,
      int[] fromStrides,
      Object to,
      int toOffset,
      int[] toStrides) {
    copy(dims, from, fromOffset, fromStrides, to, toOffset, toStrides, Workers.CALLER_ONLY);
  }

  /** Copies on several threads. No element may be written twice, or both read and written. */
  public static void copy(
      int[] dims,
      Object from,
      int fromOffset,
      int[] fromStrides,
      Object to,
      int toOffset,
      int[] toStrides,
      Workers workers) {
    List<Axis> axes = new ArrayList<>(dims.length + 2);
    for (int i = 0; i < dims.length; i++) {
      if (dims[i] == 0) {
        return;
      }
      if (dims[i] > 1) {
        append(axes, new Axis(dims[i], fromStrides[i], toStrides[i]));
      }
    }
    // Writing in the target's order fills each line of the cache once.
    axes.sort(OUTERMOST_FIRST);
    new StridedCopy(axes, from, to).run(fromOffset, toOffset, workers);
  }

  private static void append(List<Axis> axes, Axis inner) {
    if (!axes.isEmpty()
        && axes.getLast().fromStride == (long) inner.size * inner.fromStride
        && axes.getLast().toStride == (long) inner.size * inner.toStride) {
      axes.add(new Axis(axes.removeLast().size * inner.size, inner.fromStride, inner.toStride));
    } else {
      axes.add(inner);
    }
  }

  private void run(int fromOffset, int toOffset, Workers workers) {
    int tiles = 1;
    for (Axis axis : grid) {
      tiles *= axis.size;
    }
    if (tiles == 1) {
      copyTile(fromOffset, toOffset, rows.size, columns.size);
    } else {
      int cost = Math.ceilDiv(tileRows * tileColumns, columns.isBulk() ? 4 : 1);
      workers.forRanges(tiles, cost, (first, end) -> copyTiles(fromOffset, toOffset, first, end));
    }
  }

  private void copyTiles(int fromOffset, int toOffset, int first, int end) {
    int last = grid.length - 1;
    int[] position = new int[grid.length];
    int f = fromOffset;
    int t = toOffset;
    for (int i = last, rest = first; i >= 0; i--) {
      position[i] = rest % grid[i].size;
      rest /= grid[i].size;
      f += position[i] * grid[i].fromStride;
      t += position[i] * grid[i].toStride;
    }
    for (int tile = first; tile < end; tile++) {
      int height = Math.min(tileRows, rows.size - position[last - 1] * tileRows);
      int width = Math.min(tileColumns, columns.size - position[last] * tileColumns);
      copyTile(f, t, height, width);
      for (int i = last; i >= 0; i--) {
        Axis axis = grid[i];
        f += axis.fromStride;
        t += axis.toStride;
        if (++position[i] < axis.size) {
          break;
        }
        position[i] = 0;
        f -= axis.size * axis.fromStride;
        t -= axis.size * axis.toStride;
      }
    }
  }

  private void copyTile(int f, int t, int height, int width) {
    if (joinsRows && rows.fromStride == 0) {
      Runs.copy(from, f, to, t, width);
      Runs.repeat(to, t, width, height * width);
    } else if (packer != null && joinsRows) {
      int done = packer.copy((float[]) from, f, (float[]) to, t, height);
      copyLines(f + done * rows.fromStride, t + done * width, rows, height - done, columns, width);
    } else if (packer != null) {
      int step = columns.fromStride;
      for (int row = 0; row < height; row++, f += rows.fromStride, t += rows.toStride) {
        int done = packer.copy((float[]) from, f, (float[]) to, t, width);
        Runs.copy(from, f + done * step, step, to, t + done, 1, width - done);
      }
    } else if (width < BULK && height > width) {
      copyLines(f, t, columns, width, rows, height);
    } else if (!transposes(f, t, height, width)) {
      copyLines(f, t, rows, height, columns, width);
    }
  }

  /** Copies the tile on vectors, if it is a transposition that they can do. */
  private boolean transposes(int f, int t, int height, int width) {
    return rows.fromStride == 1
        && columns.toStride == 1
        && !columns.isBulk()
        && from instanceof float[] source
        && Transposition.tryCopy(
            source, f, columns.fromStride, (float[]) to, t, rows.toStride, height, width);
  }

  private void copyLines(
      int fromOffset, int toOffset, Axis across, int lines, Axis along, int length) {
    boolean bulk = along.isBulk();
    for (int line = 0; line < lines; line++) {
      int f = fromOffset + line * across.fromStride;
      int t = toOffset + line * across.toStride;
      if (!bulk) {
        Runs.copy(from, f, along.fromStride, to, t, along.toStride, length);
      } else if (along.fromStride == 0) {
        Runs.fill(from, f, to, t, length);
      } else {
        Runs.copy(from, f, to, t, length);
      }
    }
  }

  /** Copies {@code count} runs of {@code length} adjacent elements, which start a stride apart. */
  public static void rows(
      int count,
      int length,
      Object from,
      int fromOffset,
      int fromStride,
      Object to,
      int toOffset,
      int toStride,
      Workers workers) {
    if (count <= FEW_ROWS && (long) count * length <= LONGEST_RUN) {
      for (int i = 0; i < count; i++) {
        Runs.copy(from, fromOffset + i * fromStride, to, toOffset + i * toStride, length);
      }
    } else {
      int[] dims = {count, length};
      copy(
          dims,
          from,
          fromOffset,
          new int[] {fromStride, 1},
          to,
          toOffset,
          new int[] {toStride, 1},
          workers);
    }
  }

  /** Sets every element of {@code to} to the first of {@code value}. */
  public static void fill(HostTensor value, HostTensor to, Workers workers) {
    workers.forRanges(
        to.size(), 1, (first, end) -> Runs.fill(value.array(), 0, to.array(), first, end - first));
  }

  /** Fills {@code to}, whose axis {@code i} is axis {@code permutation[i]} of {@code from}. */
  public static void transpose(HostTensor from, int[] permutation, HostTensor to, Workers workers) {
    if (to.size() > 0) {
      int[] strides = Dimensions.strides(from.shape());
      int[] permuted = new int[permutation.length];
      Arrays.setAll(permuted, i -> strides[permutation[i]]);
      gather(from, permuted, to, workers);
    }
  }

  /** Fills {@code to} with {@code from}, whose shape broadcasts to it. */
  public static void broadcast(HostTensor from, HostTensor to) {
    broadcast(from, to, Workers.CALLER_ONLY);
  }

  /** Fills {@code to} with {@code from}, whose shape broadcasts to it, on several threads. */
  public static void broadcast(HostTensor from, HostTensor to, Workers workers) {
    if (to.size() > 0) {
      gather(from, Dimensions.broadcastStrides(from.shape(), to.rank()), to, workers);
    }
  }

  private static void gather(HostTensor from, int[] strides, HostTensor to, Workers workers) {
    Shape shape = to.shape();
    copy(shape.dims(), from.array(), 0, strides, to.array(), 0, Dimensions.strides(shape), workers);
  }
}
