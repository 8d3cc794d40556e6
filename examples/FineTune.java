import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.model.SummaryWriter;
import dev.millrace.nn.Optimizer;
import dev.millrace.types.Shape;

// Teaches the Keras export in examples/digits the blocky digits of a display, which it has never
// seen, and saves it for TensorFlow. Usage: examples/run fine-tune [OUT]

static final int STEPS = 60;

/** The digits 0 to 9, side by side, each 8 by 8 pixels. */
static final String DISPLAY =
    """
    .######......##..######..######..##..##..######..######..######..######..######.
    .##..##......##......##......##..##..##..##......##..........##..##..##..##..##.
    .##..##......##......##......##..##..##..##......##..........##..##..##..##..##.
    .##..##......##..######..######..######..######..######......##..######..######.
    .##..##......##..##..........##......##......##..##..##......##..##..##......##.
    .##..##......##..##..........##......##......##..##..##......##..##..##......##.
    .##..##......##..##..........##......##......##..##..##......##..##..##......##.
    .######......##..######..######......##..######..######......##..######..######.
    """;

void main(String[] arguments) throws IOException {
  Path out = arguments.length > 0 ? Path.of(arguments[0]) : Files.createTempDirectory("fine-tune");
  Path source = Path.of(System.getProperty("jdk.launcher.sourcefile", "examples/FineTune.java"));
  SavedModel model = SavedModel.load(source.resolveSibling("digits/model"));
  ModelFunction classify = model.signature("pixels");
  Tensor images = images();
  Tensor labels = tensor(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  Tensor wanted = Raw.oneHot(labels, tensor(10), tensor(1f), tensor(0f));

  Supplier<Tensor> loss =
      () -> classify.call(images).mul(wanted).reduceSum(1).log().reduceMean().mul(-1);
  Optimizer adam = Optimizer.adam(3e-3);
  var step = function(() -> adam.minimize(loss, model.trainableVariables()));

  IO.println("Before: loss %.4f, reads %s".formatted(loss.get().toFloat(), read(classify, images)));
  try (var log = SummaryWriter.create(out.resolve("logs"))) {
    for (int i = 0; i < STEPS; i++) {
      log.scalar("loss", i, step.call().toFloat());
    }
  }
  IO.println("After:  loss %.4f, reads %s".formatted(loss.get().toFloat(), read(classify, images)));
  model.save(out.resolve("model"));
  IO.println("Saved " + out.resolve("model"));
}

String read(ModelFunction classify, Tensor images) {
  return Arrays.toString(classify.call(images).argmax(1).toLongArray());
}

/** Returns one row of 64 pixels for each digit. */
Tensor images() {
  int[] ink = DISPLAY.replace("\n", "").chars().map(pixel -> pixel == '#' ? 1 : 0).toArray();
  return tensor(Shape.of(8, 10, 8), ink).cast(FLOAT32).transpose(1, 0, 2).reshape(10, 64);
}
