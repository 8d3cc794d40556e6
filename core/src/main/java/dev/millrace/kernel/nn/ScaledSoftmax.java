package dev.millrace.kernel.nn;

import dev.millrace.cpu.loops.RowLoop;
import dev.millrace.graph.Attributes;
import dev.millrace.kernel.KernelCall;
import dev.millrace.ops.RowFormulas;

/** The softmax of scaled, biased and masked scores, as the fused ops that have one describe it. */
public final class ScaledSoftmax {
  private final RowLoop loop;
  private final float[] scale;
  private final float[] fill;

  public ScaledSoftmax(Attributes attrs) {
    loop =
        RowLoop.of(RowFormulas.fusedSoftmax(attrs.getInt("biases") > 0, attrs.getInt("masks") > 0));
    scale = new float[] {attrs.getFloat("scale")};
    fill = new float[] {attrs.getFloat("fill")};
  }

  public RowLoop loop() {
    return loop;
  }

  /**
   * Returns the loop's arrays: the scores, the bias and the mask if there are any, two scalars, and
   * the result.
   *
   * @param first the first of the call's last inputs, which are the bias and the mask
   */
  public Object[] arrays(Object scores, KernelCall call, int first, Object result) {
    Object[] arrays = new Object[call.inputCount() - first + 4];
    arrays[0] = scores;
    for (int i = first; i < call.inputCount(); i++) {
      arrays[i - first + 1] = call.input(i).array();
    }
    arrays[arrays.length - 3] = scale;
    arrays[arrays.length - 2] = fill;
    arrays[arrays.length - 1] = result;
    return arrays;
  }
}
