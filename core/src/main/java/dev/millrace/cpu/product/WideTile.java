package dev.millrace.cpu.product;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.loops.Scratch;
import java.util.function.IntConsumer;

/** One micro-kernel of {@link WideProducts}, and its warm-up. */
final class WideTile extends TimedCalls {
  /** The most terms that a tile adds in one call. */
  static final int DEPTH = 128;

  /** The distance between packed rows of A, at which they share no set of the cache. */
  static final int STRIDE = DEPTH + 16;

  private static final int TRIAL_DEPTH = 8;

  final int height;
  private final int vectors;
  private final ElementLoops loops;

  /** The arguments of {@code c = init + a * b} for a whole tile, which one thread refills. */
  static final class Operands {
    int depth;
    Object a = Scratch.NONE;
    int aOffset;
    Object b = Scratch.NONE;
    int bOffset;
    Object init = Scratch.NONE;
    int initOffset;
    int initStride;
    Object c = Scratch.NONE;
    int cOffset;
    int cStride;

    void start(Object array, int offset, int stride) {
      init = array;
      initOffset = offset;
      initStride = stride;
    }

    void result(Object array, int offset, int stride) {
      c = array;
      cOffset = offset;
      cStride = stride;
    }
  }

  WideTile(ElementLoops loops, int height, int vectors) {
    this.loops = loops;
    this.height = height;
    this.vectors = vectors;
  }

  int width() {
    return vectors * loops.lanes;
  }

  void multiply(Operands operands) {
    loops.multiplyTile(vectors, operands);
  }

  @Override
  protected IntConsumer script() {
    var operands = new Operands();
    operands.a = loops.allocate(height * STRIDE);
    operands.b = loops.allocate(TRIAL_DEPTH * width());
    operands.start(operands.b, 0, 0);
    operands.result(loops.allocate(width()), 0, 0);
    return turn -> {
      operands.depth = turn == 0 ? 0 : TRIAL_DEPTH;
      multiply(operands);
    };
  }
}
