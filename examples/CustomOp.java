import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;

import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.Tensor;
import dev.millrace.spi.CustomKernel;

/** An op of your own, with a kernel in plain Java, runs eagerly and in traced functions. */
void main() {
  var movingAverage =
      dev.millrace.spi.CustomOp.named("MovingAverage")
          .input("values: float32")
          .output("averages: float32")
          .attr("decay: float = 0.9")
          .shapes(call -> List.of(call.input(0)))
          .kernel(this::smooth);

  // For a model that uses the op: SavedModel.loader().op(movingAverage).load(path).
  movingAverage.register(Context.current());

  Tensor steps = tensor(0f, 8f, 8f, 8f, 0f);
  IO.println("eager: " + averaged(steps));
  var noise = function((Tensor x) -> x.sub(averaged(x)).abs().reduceMean());
  IO.println("traced: " + noise.call(steps));
}

Tensor averaged(Tensor values) {
  return Op.of("MovingAverage").input(values).attr("decay", 0.5f).execute().getFirst();
}

List<Tensor> smooth(CustomKernel.Call call) {
  float decay = call.attrs().getFloat("decay");
  float[] values = call.input(0).toFloatArray();
  for (int i = 1; i < values.length; i++) {
    values[i] = decay * values[i - 1] + (1 - decay) * values[i];
  }
  return List.of(tensor(call.input(0).shape(), values));
}
