package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Index;
import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.nn.checks.Axes;
import dev.millrace.nn.checks.Masks;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A long short-term memory, with its gates in Keras's order: input, forget, candidate, output. */
final class Lstm extends LazyLayer {
  /** An unrolled plan runs faster than a loop, but takes time to compile for each step. */
  private static final int MOST_STEPS_UNROLLED = 64;

  private final int units;
  private final boolean everyStep;
  private final KernelSetup setup;

  private record State(Tensor output, Tensor cell) {
    /**
     * Returns this state for the rows where {@code isReal} holds, and {@code before} for padding.
     */
    State where(Tensor isReal, State before) {
      return new State(
          Tf.where(isReal, output, before.output), Tf.where(isReal, cell, before.cell));
    }
  }

  private record Loop(Tensor time, State state, Tensor outputs) {}

  Lstm(int units, boolean everyStep, KernelSetup setup) {
    super("lstm", 3);
    this.units = units;
    this.everyStep = everyStep;
    this.setup = setup;
  }

  @Override
  void create(long width) {
    setup.addTo(this, width, 4L * units);
    addWeight(
        "recurrent_kernel",
        Initializers.draw(Initializer.orthogonal(), Shape.of(units, 4L * units), ~setup.seed()));
    if (setup.hasBias()) {
      // An open forget gate lets gradients reach far back from the start.
      Tensor gates = Tf.concat(List.of(Tf.zeros(units), Tf.ones(units), Tf.zeros(2L * units)), 0);
      addWeight("bias", gates);
    }
  }

  @Override
  Tensor compute(Tensor input, boolean training) {
    return run(input, null);
  }

  @Override
  Tensor compute(Tensor input, Operand mask, boolean training) {
    Tensor isReal = Masks.alignedWith(mask, input);
    // Padding that is NaN would reach the gradients, though not the output.
    return run(Tf.where(isReal, input, 0), isReal.transpose(1, 0, 2));
  }

  /** The mask is {@code [time, batch, 1]}. */
  private Tensor run(Tensor input, @Nullable Tensor mask) {
    long length = input.shape().size(1);
    require(length != 0, "An LSTM needs at least one time step, but got shape %s.", input.shape());
    Tensor byTime =
        Axes.asRows(
            input.transpose(1, 0, 2), rows -> setup.addBias(this, rows.matmul(weight("kernel"))));
    Tensor zeros = Tf.fill(Axes.leadingThen(input, 1, units), Tf.scalar(input.dtype(), 0));
    var first = new State(zeros, zeros);
    Tensor recurrent = weight("recurrent_kernel").value();
    return Tf.isTracing() && (length == Shape.UNKNOWN || length > MOST_STEPS_UNROLLED)
        ? looped(byTime, mask, first, recurrent)
        : unrolled(byTime, mask, first, recurrent);
  }

  private Tensor unrolled(Tensor byTime, @Nullable Tensor mask, State first, Tensor recurrent) {
    List<Tensor> outputs = new ArrayList<>();
    State state = first;
    for (Tensor projected : byTime.unstack(0)) {
      State next = step(state, projected, recurrent);
      state = mask == null ? next : next.where(mask.slice(Index.at(outputs.size())), state);
      outputs.add(state.output);
    }
    return everyStep ? Tf.stack(outputs, 1) : state.output;
  }

  private Tensor looped(Tensor byTime, @Nullable Tensor mask, State first, Tensor recurrent) {
    DType dtype = byTime.dtype();
    Tensor length = Tf.shape(byTime).slice(Index.at(0));
    Tensor inputShape = Axes.leadingThen(first.output, 1, 4L * units);
    Tensor outputShape = Axes.leadingThen(first.output, 1, units);
    Tensor inputs = Raw.tensorListFromTensor(byTime, inputShape);
    Loop last =
        Tf.whileLoop(
            new Loop(Tf.tensor(0), first, Raw.tensorListReserve(outputShape, length, dtype)),
            loop -> loop.time.less(length),
            loop -> {
              State next =
                  step(
                      loop.state,
                      Raw.tensorListGetItem(inputs, loop.time, inputShape, dtype),
                      recurrent);
              if (mask != null) {
                next = next.where(mask.gather(loop.time), loop.state);
              }
              return new Loop(
                  loop.time.add(1),
                  next,
                  everyStep
                      ? Raw.tensorListSetItem(loop.outputs, loop.time, next.output)
                      : loop.outputs);
            });
    // The next layer needs the width, and reshaping says it whatever is known of the loop.
    return everyStep
        ? Raw.tensorListStack(last.outputs, outputShape, dtype)
            .reshape(Axes.leadingThen(byTime, 2, units))
            .transpose(1, 0, 2)
        : last.state.output.reshape(outputShape);
  }

  private static State step(State before, Tensor projected, Tensor recurrent) {
    List<Tensor> gates = projected.add(before.output.matmul(recurrent)).split(4, 1);
    Tensor cell =
        gates
            .get(1)
            .sigmoid()
            .mul(before.cell)
            .add(gates.get(0).sigmoid().mul(gates.get(2).tanh()));
    return new State(gates.get(3).sigmoid().mul(cell.tanh()), cell);
  }
}
