import static dev.millrace.Tf.range;
import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Index;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.types.MillraceException;

/** Ops run as they are called, and no tensor has to be closed. */
void main() {
  Tensor x = range(12).cast(FLOAT32).reshape(3, 4);
  IO.println("x: " + x);

  // [3, 4] - [4] broadcasts, and the number takes the tensor's dtype.
  IO.println("centred: " + x.sub(x.reduceMean(0)).mul(0.5));

  IO.println("corner: " + x.slice("1:, ::2"));
  IO.println("last column: " + x.slice(Index.all(), Index.at(-1)));

  float total = x.matmul(x.transpose()).relu().reduceSum().toFloat();
  IO.println("total: " + total);

  // Raw has every op of TensorFlow, with its options.
  IO.println("sums from the right: " + Raw.cumsum(x, tensor(1), o -> o.reverse(true)));

  try {
    x.matmul(x);
  } catch (MillraceException e) {
    IO.println(e.code() + ": " + e.getMessage());
  }
}
