package dev.millrace.kernel.dense;

import static dev.millrace.host.Arguments.require;
import static dev.millrace.ops.FusedAttention.SOFTMAX_INPUTS;

import dev.millrace.cpu.loops.Scratch;
import dev.millrace.cpu.product.Attention;
import dev.millrace.cpu.product.Axis;
import dev.millrace.cpu.product.Matrices;
import dev.millrace.graph.Attributes;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.nn.ScaledSoftmax;
import dev.millrace.ops.Dimensions;
import dev.millrace.ops.EinsumEquation;
import dev.millrace.ops.FusedAttention;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The kernel of {@link FusedAttention}. */
final class AttentionKernel implements Kernel {
  /**
   * What follows from the shapes of the inputs.
   *
   * @param operands where the rows of the bias and of the mask lie, of those that there are
   */
  private record Plan(Attention attention, List<Matrices> operands, int keys) {}

  private final FusedAttention op;
  private final ScaledSoftmax softmax;
  private final PlanCache<Plan> plans = PlanCache.ofLists(this::plan);

  static void register(Kernels kernels) {
    kernels.define(FusedAttention.SIGNATURE, FusedAttention::shape, AttentionKernel::new);
  }

  private AttentionKernel(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    op = FusedAttention.of(attrs);
    softmax = new ScaledSoftmax(attrs);
  }

  @Override
  public void run(KernelCall call) {
    List<Shape> shapes = new ArrayList<>();
    for (int i = 0; i < call.inputCount(); i++) {
      require(call.input(i).size() > 0, "The inputs of %s must not be empty.", FusedAttention.OP);
      shapes.add(call.input(i).shape());
    }
    var output = call.output(0);
    shapes.add(output.shape());
    Plan plan = plans.get(shapes);
    Object[] operands = softmax.arrays(Scratch.NONE, call, SOFTMAX_INPUTS, Scratch.NONE);
    plan.attention.run(
        call.workers(),
        call.input(0).floats(),
        call.input(1).floats(),
        call.input(2).floats(),
        (scores, matrix, row, rows) -> normalize(plan, operands, scores, matrix, row, rows),
        output.floats());
  }

  private void normalize(
      Plan plan, Object[] operands, float[] scores, int matrix, int row, int rows) {
    int result = operands.length - 1;
    Object[] arrays = operands.clone();
    int[] offsets = new int[arrays.length];
    int[] steps = new int[arrays.length];
    for (int i = 0; i < plan.operands.size(); i++) {
      Matrices layout = plan.operands.get(i);
      offsets[i + 1] = layout.batch().offset(matrix) + layout.rows().offset(row);
      steps[i + 1] = layout.rows().stride();
    }
    arrays[0] = scores;
    arrays[result] = scores;
    steps[0] = plan.keys;
    steps[result] = plan.keys;
    softmax.loop().run(arrays, offsets, steps, rows, plan.keys);
  }

  /** Takes the shapes of the inputs, and then that of the output. */
  private Plan plan(List<Shape> shapes) {
    Shape output = shapes.getLast();
    Shape scores = op.scores(shapes.get(0), shapes.get(1));
    int[] sizes = scores.dims();
    int rank = sizes.length;
    String scoring = op.scoring().output();
    String mixing = op.weights();
    String result = op.mixing().output();
    char width = result.charAt(result.length() - 1);

    int[] q = strides(op.query(), shapes.get(0), scoring);
    int[] k = strides(op.key(), shapes.get(1), scoring);
    int[] v = strides(op.value(), shapes.get(2), mixing);
    int[] o = strides(result, output, mixing);
    int queries = sizes[rank - 2];
    int keys = sizes[rank - 1];
    var attention =
        new Attention(
            new Matrices(
                batch(sizes, q),
                Axis.of(queries, q[rank - 2]),
                axis(op.query(), shapes.get(0), op.depth())),
            new Matrices(
                batch(sizes, k),
                axis(op.key(), shapes.get(1), op.depth()),
                Axis.of(keys, k[rank - 1])),
            new Matrices(
                batch(sizes, v),
                Axis.of(keys, v[rank - 1]),
                axis(op.value(), shapes.get(2), width)),
            new Matrices(
                batch(sizes, o), Axis.of(queries, o[rank - 2]), axis(result, output, width)));

    List<Matrices> operands = new ArrayList<>();
    for (Shape operand : shapes.subList(SOFTMAX_INPUTS, shapes.size() - 1)) {
      int[] strides = Dimensions.broadcastStrides(operand, rank);
      operands.add(
          new Matrices(
              batch(sizes, strides), Axis.of(queries, strides[rank - 2]), Axis.of(keys, 1)));
    }
    return new Plan(attention, operands, keys);
  }

  /** Returns how far each of these labels moves in a tensor. */
  private static int[] strides(String term, Shape shape, String labels) {
    return labels.chars().map(label -> EinsumEquation.stride(term, shape, (char) label)).toArray();
  }

  private static Axis axis(String term, Shape shape, char label) {
    return Axis.of(shape.dim(term.indexOf(label)), EinsumEquation.stride(term, shape, label));
  }

  private static Axis batch(int[] sizes, int[] strides) {
    int rank = sizes.length - 2;
    return Axis.of(Arrays.copyOf(sizes, rank), Arrays.copyOf(strides, rank));
  }
}
