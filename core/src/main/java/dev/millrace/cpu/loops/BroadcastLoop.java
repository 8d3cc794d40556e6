package dev.millrace.cpu.loops;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.ops.ElementFunction;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/**
 * Runs an element-wise function over tensors of fixed shapes that broadcast together.
 *
 * <p>Neighbouring axes are merged where every input allows it. The work is then cut into tiles:
 * part of a long row, or several short rows. Within a tile an input is a range, one value, or else
 * is spread into a buffer, which is kept for as long as the next tile needs the same contents.
 */
public final class BroadcastLoop {
  private static final int LONG_TILE = 8192;
  private static final int SHORT_TILE = 2048;

  /** Rows that are a multiple of this leave no remainder at any vector width. */
  private static final int WHOLE_VECTORS = 16;

  /** An element's share of a vector instruction is far less work than a scalar operation. */
  private static final int INSTRUCTIONS_PER_SCALAR_OP = 8;

  private final Shape[] shapes;
  private final DType[] types;
  private final Loop loop;
  private final int cost;
  private final int uniform;
  private final int spread;

  // Merged axes, innermost first: columns, rows, and then any others.
  private final int[] dims;
  private final int[][] strides;
  private final int rank;

  private final int tileColumns;
  private final int tileRows;
  private final int tilesAcross;
  private final int tilesDown;
  private final int tiles;

  /** Plans for inputs of these dtypes and shapes, and a result that is not empty. */
  public BroadcastLoop(Loops function, HostTensor[] inputs, Shape result) {
    cost = function.cost();
    types = new DType[inputs.length];
    shapes = new Shape[inputs.length];
    for (int i = 0; i < inputs.length; i++) {
      shapes[i] = inputs[i].shape();
      types[i] = inputs[i].dtype();
    }
    dims = new int[Math.max(2, result.rank())];
    strides = new int[inputs.length][dims.length];
    rank = mergeAxes(result);
    tileColumns = Math.min(dims[0], LONG_TILE);
    tileRows = chooseTileRows();
    tilesAcross = Math.ceilDiv(dims[0], tileColumns);
    tilesDown = Math.ceilDiv(dims[1], tileRows);
    tiles = (int) (result.elementCount() / dims[0] / dims[1]) * tilesDown * tilesAcross;
    int uniformInputs = 0;
    int spreadInputs = 0;
    for (int i = 0; i < inputs.length; i++) {
      int across = strides[i][0];
      boolean even = tileRows == 1 || strides[i][1] == across * dims[0];
      if (even && across == 0) {
        uniformInputs |= 1 << i;
      } else if (!even) {
        spreadInputs |= 1 << i;
      }
    }
    uniform = uniformInputs;
    spread = spreadInputs;
    loop = function.get(uniform);
  }

  private int mergeAxes(Shape result) {
    Arrays.fill(dims, 1);
    int[] sizes = new int[shapes.length];
    Arrays.fill(sizes, 1);
    int axis = -1;
    int previous = 0;
    for (int back = 1; back <= result.rank(); back++) {
      int dim = result.dim(-back);
      if (dim == 1) {
        continue;
      }
      int present = 0;
      for (int i = 0; i < shapes.length; i++) {
        present |= back <= shapes[i].rank() && shapes[i].dim(-back) != 1 ? 1 << i : 0;
      }
      boolean starts = axis < 0 || present != previous;
      axis += starts ? 1 : 0;
      dims[axis] *= dim;
      for (int i = 0; i < shapes.length; i++) {
        if (has(present, i)) {
          strides[i][axis] = starts ? sizes[i] : strides[i][axis];
          sizes[i] *= dim;
        }
      }
      previous = present;
    }
    return Math.max(2, axis + 1);
  }

  private int chooseTileRows() {
    int columns = dims[0];
    boolean onePerRow = false;
    for (int[] input : strides) {
      onePerRow |= input[0] == 0 && input[1] != 0;
    }
    boolean longEnough = columns % WHOLE_VECTORS == 0 ? columns >= 64 : columns >= 192;
    if (columns >= SHORT_TILE / 4 || (onePerRow && longEnough)) {
      return 1;
    }
    // Spreading a repeated row pays only if several tiles then share it.
    int rows = Math.min(SHORT_TILE / columns, columns < 64 ? dims[1] : dims[1] / 4);
    int aligned = WHOLE_VECTORS / Math.min(WHOLE_VECTORS, Integer.lowestOneBit(columns));
    return rows > aligned && rows < dims[1] ? rows - rows % aligned : Math.max(1, rows);
  }

  private static boolean has(int set, int index) {
    return (set >> index & 1) != 0;
  }

  /** Tells whether this plan was made for inputs of these shapes. */
  public boolean fits(HostTensor[] inputs) {
    for (int i = 0; i < shapes.length; i++) {
      if (!shapes[i].equals(inputs[i].shape())) {
        return false;
      }
    }
    return true;
  }

  /**
   * Computes every element.
   *
   * @param arrays those of the inputs, then those of the outputs, which may reuse full-size inputs
   */
  public void run(Object[] arrays, Workers workers) {
    if (tiles == 1 || workers.threads() == 1) {
      runTiles(arrays, 0, tiles);
    } else {
      long tileCost = Math.max(1L, cost / INSTRUCTIONS_PER_SCALAR_OP) * tileRows * tileColumns;
      workers.forRanges(tiles, tileCost, (from, to) -> runTiles(arrays, from, to));
    }
  }

  private void runTiles(Object[] sources, int from, int to) {
    int inputs = shapes.length;
    Object[] arrays = spread == 0 ? sources : withBuffers(sources);
    int[] offsets = new int[arrays.length];
    int[] buffered = new int[inputs];
    int[] planeStarts = new int[inputs];
    int across = from % tilesAcross;
    int down = from / tilesAcross % tilesDown;
    int plane = from / tilesAcross / tilesDown;
    locate(plane, planeStarts);
    for (int tile = from; tile < to; tile++) {
      int column = across * tileColumns;
      int row = down * tileRows;
      int rows = Math.min(tileRows, dims[1] - row);
      for (int i = 0; i < inputs; i++) {
        int at = planeStarts[i] + row * strides[i][1] + column * strides[i][0];
        if (!has(spread, i)) {
          offsets[i] = at;
        } else {
          if (tile == from || buffered[i] != at) {
            spread(
                types[i],
                sources[i],
                at,
                strides[i],
                strides[i][1] == 0 ? tileRows : rows,
                arrays[i]);
            buffered[i] = at;
          }
          offsets[i] = 0;
        }
      }
      for (int i = inputs; i < offsets.length; i++) {
        offsets[i] = (plane * dims[1] + row) * dims[0] + column;
      }
      loop.run(arrays, offsets, rows * Math.min(tileColumns, dims[0] - column));
      if (++across == tilesAcross) {
        across = 0;
        if (++down == tilesDown) {
          down = 0;
          locate(++plane, planeStarts);
        }
      }
    }
    for (int i = 0; i < inputs; i++) {
      if (has(spread, i) && arrays[i] instanceof float[] buffer) {
        Scratch.give(buffer);
      }
    }
  }

  private Object[] withBuffers(Object[] sources) {
    Object[] arrays = sources.clone();
    int size = tileRows * tileColumns;
    for (int i = 0; i < shapes.length; i++) {
      if (has(spread, i)) {
        arrays[i] =
            sources[i] instanceof float[] ? Scratch.take(size) : Storage.allocate(types[i], size);
      }
    }
    return arrays;
  }

  private void locate(int plane, int[] starts) {
    Arrays.fill(starts, 0);
    for (int axis = 2, rest = plane; axis < rank; rest /= dims[axis++]) {
      for (int i = 0; i < starts.length; i++) {
        starts[i] += rest % dims[axis] * strides[i][axis];
      }
    }
  }

  private void spread(DType dtype, Object source, int at, int[] steps, int rows, Object buffer) {
    int width = tileColumns;
    if (steps[0] == 1) {
      // An input that has the columns and is not a plain range repeats one row.
      System.arraycopy(source, at, buffer, 0, width);
      for (int done = width; done < rows * width; done *= 2) {
        System.arraycopy(buffer, 0, buffer, done, Math.min(done, rows * width - done));
      }
      return;
    }
    if (source instanceof float[] floats && width < WHOLE_VECTORS / 2) {
      // A long loop for each column costs less than a short one for each row.
      float[] target = (float[]) buffer;
      int step = steps[1];
      for (int column = 0; column < width; column++) {
        for (int row = 0; row < rows; row++) {
          target[row * width + column] = floats[at + row * step];
        }
      }
      return;
    }
    if (source instanceof float[] floats) {
      for (int row = 0; row < rows; row++) {
        Arrays.fill((float[]) buffer, row * width, (row + 1) * width, floats[at + row * steps[1]]);
      }
      return;
    }
    Loop fill = Loops.of(ElementFunction.of(ElementFunction.CAST, dtype, 1)).get(1);
    for (int row = 0; row < rows; row++) {
      fill.run(source, at + row * steps[1], buffer, row * width, width);
    }
  }
}
