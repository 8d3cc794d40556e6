package dev.millrace.kernel.nn;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.FloatOp;
import dev.millrace.simd.Loop;
import dev.millrace.simd.RowLoops;
import dev.millrace.simd.Rows;
import dev.millrace.types.Shape;

/**
 * The softmax of {@code mask ? logits * scale + bias : fill} in one step, which the compiler puts
 * in place of those ops. The bias and the mask are optional, and broadcast along all axes but the
 * last.
 */
public final class FusedSoftmax {
  /** The name of the op. */
  public static final String OP = "_FusedSoftmax";

  private static final int THIRD_IS_UNIFORM = 0b100;

  private final float scale;
  private final float fill;
  private final boolean biased;
  private final boolean masked;

  static void register(Kernels kernels) {
    kernels.define(
        OP
            + " | logits: float32; bias: biases * float32; mask: masks * bool | softmax: float32"
            + " | biases: int >= 0; masks: int >= 0; scale: float; fill: float",
        FusedSoftmax::shape,
        setup -> new FusedSoftmax(setup.attrs())::run);
  }

  private static void shape(ShapeContext shapes) {
    Shape logits = shapes.inputOfRankAtLeast(0, 1);
    for (int i = 1; i < shapes.inputCount(); i++) {
      Shape operand = shapes.inputOfRankAtLeast(i, 1);
      Dimensions.merge(logits.size(-1), operand.size(-1), "The rows of the logits and of a mask");
      logits.merge(Dimensions.broadcast(logits, operand));
    }
    shapes.setOutput(0, logits);
  }

  private FusedSoftmax(Attributes attrs) {
    scale = attrs.getFloat("scale");
    fill = attrs.getFloat("fill");
    biased = attrs.getInt("biases") > 0;
    masked = attrs.getInt("masks") > 0;
  }

  private void run(KernelCall call) {
    HostTensor logits = call.input(0);
    HostTensor bias = call.input(biased ? 1 : 0);
    HostTensor mask = call.input(call.inputCount() - 1);
    int[] dims = logits.shape().dims();
    int[] biasStrides = Dimensions.broadcastStrides(bias.shape(), dims.length);
    int[] maskStrides = Dimensions.broadcastStrides(mask.shape(), dims.length);
    int length = logits.dim(-1);
    float[] x = logits.floats();
    float[] y = call.outputOver(0, 0).floats();
    Loop select = FloatOp.SELECT.loop(THIRD_IS_UNIFORM);
    Softmax.forBlocks(
        call,
        logits,
        (from, to) -> {
          int first = from * length;
          if (!biased) {
            RowLoops.BEST.rescale(x, first, 0, scale, y, first, (to - from) * length);
          }
          for (int row = from, at = first; row < to; row++, at += length) {
            if (biased) {
              int biasAt = start(row, dims, biasStrides);
              RowLoops.BEST.addScaled(x, at, scale, bias.floats(), biasAt, y, at, length);
            }
            if (masked) {
              int maskAt = start(row, dims, maskStrides);
              select.run(mask.booleans(), maskAt, y, at, y, Loop.uniform(fill), y, at, length);
            }
          }
          Rows.softmax(y, y, first, to * length, length);
        });
  }

  /** Returns where the part of a broadcast operand for one row of the logits starts. */
  private static int start(int row, int[] dims, int[] strides) {
    int start = 0;
    for (int axis = dims.length - 2, rest = row; axis >= 0; rest /= dims[axis--]) {
      start += rest % dims[axis] * strides[axis];
    }
    return start;
  }
}
