import static dev.millrace.Tf.cond;
import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.Tf.whileLoop;
import static dev.millrace.Tf.zeros;
import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;

/** The state of a loop. Functions take it apart and put it together again. */
record Walk(Tensor number, Tensor steps) {}

/** Java code is traced once into a graph, and each call runs that graph. */
void main() {
  Rng rng = Rng.seeded(1);
  Variable w = variable(rng.normal(4, 3));
  Variable b = variable(zeros(3));
  var predict = function((Tensor in) -> in.matmul(w).add(b).softmax());

  // With the batch size left open, one trace serves every batch.
  IO.println(predict.trace(TensorSpec.of("features", FLOAT32, -1, 4)));
  IO.println(predict.call(rng.normal(1, 4)));
  b.assign(tensor(9f, 0f, 0f));
  IO.println(predict.call(rng.normal(2, 4)));
  IO.println("traces: " + predict.traceCount());

  // What depends on a tensor's value is written with cond and whileLoop.
  var collatz =
      function((Tensor n) ->
          whileLoop(new Walk(n, tensor(0)), walk -> walk.number.notEqual(1), this::step));
  IO.println("27 reaches 1 in " + collatz.call(tensor(27)).steps.toInt() + " steps");
}

Walk step(Walk walk) {
  Tensor n = walk.number;
  Tensor next = cond(n.floorMod(2).equal(0), () -> n.floorDiv(2), () -> n.mul(3).add(1));
  return new Walk(next, walk.steps.add(1));
}
