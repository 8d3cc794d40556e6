import static dev.millrace.Tf.function;
import static dev.millrace.Tf.stack;
import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.UINT8;

import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.data.Dataset;
import dev.millrace.data.ImageFolder;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.Batch;
import dev.millrace.nn.EarlyStopping;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Optimizer;
import dev.millrace.nn.Score;
import dev.millrace.nn.Trainer;
import dev.millrace.types.Shape;

// Trains a new head on a frozen backbone, and then the backbone too, from a folder of images with
// one sub-folder for each class. Without a backbone or a folder it makes its own.

static final String USAGE =
    """
    Usage: examples/run transfer [OUT] [OPTION VALUE]...
      --backbone FOLDER  a SavedModel from float32 [?, height, width, 3] to features
      --images FOLDER    one sub-folder of images for each class
      --pixels LOW,HIGH  the range that the backbone takes (0,255); Keras's MobileNetV2 takes -1,1
      --size N           the height and width, if the backbone takes any (224)
      --epochs N         the most epochs of each phase (6)
      --rate X           the learning rate once the backbone is unfrozen (1e-5; 1e-3 for its own)\
    """;

/** The size of the images that this example draws. */
static final int DRAWN = 24;

void main(String[] arguments) throws IOException {
  Map<String, String> options = options(arguments);
  Path out =
      options.containsKey("out")
          ? Path.of(options.get("out"))
          : Files.createTempDirectory("transfer");
  boolean hasBackbone = options.containsKey("--backbone");
  SavedModel saved =
      SavedModel.load(
          hasBackbone ? Path.of(options.get("--backbone")) : pretrain(out.resolve("backbone")));
  ImageFolder folder =
      ImageFolder.open(
          options.containsKey("--images")
              ? Path.of(options.get("--images"))
              : draw(out.resolve("images")));
  int epochs = Integer.parseInt(options.getOrDefault("--epochs", "6"));
  double rate = Double.parseDouble(options.getOrDefault("--rate", hasBackbone ? "1e-5" : "1e-3"));
  String[] range = options.getOrDefault("--pixels", "0,255").split(",", -1);
  double low = Double.parseDouble(range[0]);
  double high = Double.parseDouble(range[1]);

  Shape taken = saved.signature().inputs().getFirst().shape();
  int size = Integer.parseInt(options.getOrDefault("--size", "224"));
  int height = taken.size(1) > 0 ? taken.dim(1) : size;
  int width = taken.size(2) > 0 ? taken.dim(2) : size;
  ImageFolder.Split parts = folder.split(0.2, 1);
  Dataset train = parts.train().shuffledImages(height, width, 1).batch(16).prefetch();
  Dataset validation = parts.validation().images(height, width).batch(16);
  IO.println(folder.size() + " images of " + folder.classes());

  var nn = Layers.seeded(1);
  Layer backbone = Layer.of(saved);
  Layer model =
      nn.sequence(
          Layer.of(pixels -> pixels.mul((high - low) / 255).add(low)),
          backbone,
          Layer.of(features -> features.rank() > 2 ? nn.globalAvgPool().call(features) : features),
          nn.dropout(0.1),
          nn.dense(folder.classes().size()));
  Trainer trainer =
      Trainer.of(model, Loss.sparseCrossEntropy(), Optimizer.adam(hasBackbone ? 1e-3 : 1e-2))
          .withScore("accuracy", Score.accuracy())
          .withValidation(validation)
          .withEarlyStopping(EarlyStopping.lowest("val_loss", 2))
          .withTensorBoard(out.resolve("logs"));

  trainer.withFrozen(backbone).fit(train, epochs);
  IO.println("Backbone frozen:   " + describe(trainer.evaluate(validation)));
  trainer.withOptimizer(Optimizer.adam(rate)).fit(train, epochs);
  IO.println("Backbone unfrozen: " + describe(trainer.evaluate(validation)));

  Tensor names = tensor(folder.classes().toArray(String[]::new));
  var serve =
      function((Tensor images) -> {
        Tensor logits = model.call(images);
        return Map.of("probabilities", logits.softmax(), "label", names.gather(logits.argmax(1)));
      });
  SavedModel.save(
      out.resolve("model"), serve.trace(TensorSpec.of("images", FLOAT32, -1, height, width, 3)));
  IO.println("Saved " + out.resolve("model"));
}

String describe(Map<String, Double> scores) {
  return "validation loss %.4f, accuracy %.1f%%"
      .formatted(scores.get("loss"), 100 * scores.get("accuracy"));
}

Map<String, String> options(String[] arguments) {
  Map<String, String> options = new HashMap<>();
  var rest = new ArrayDeque<>(List.of(arguments));
  while (!rest.isEmpty()) {
    String word = rest.remove();
    if (!word.startsWith("-") && !options.containsKey("out")) {
      options.put("out", word);
    } else if (word.startsWith("--") && USAGE.contains(word + " ") && !rest.isEmpty()) {
      options.put(word, rest.remove());
    } else {
      System.err.println(USAGE);
      System.exit(2);
    }
  }
  return options;
}

/** Stands in for a pretrained model: convolutions that have learned six directions of stripes. */
Path pretrain(Path folder) {
  var random = new Random(1);
  int[] labels = random.ints(600, 0, 6).toArray();
  List<Tensor> images =
      Arrays.stream(labels).mapToObj(label -> stripes(random, label * 30)).toList();
  var nn = Layers.seeded(2);
  Layer backbone =
      nn.sequence(
          Layer.of(pixels -> pixels.div(127.5).sub(1)),
          nn.conv2d(8, 3),
          nn.batchNorm(0.9, 1e-3).then(Tensor::relu),
          nn.maxPool2d(2),
          nn.conv2d(16, 3),
          nn.batchNorm(0.9, 1e-3).then(Tensor::relu));
  Layer model = nn.sequence(backbone, nn.globalAvgPool(), nn.dense(6));
  var examples = new Batch(stack(images, 0), tensor(labels));
  Trainer.of(model, Loss.sparseCrossEntropy(), Optimizer.adam(1e-2))
      .withListener(_ -> {})
      .fit(examples.shuffled(30, Rng.seeded(3)), 3);
  var features = function((Tensor pixels) -> backbone.call(pixels));
  SavedModel.save(folder, features.trace(TensorSpec.of("pixels", FLOAT32, -1, DRAWN, DRAWN, 3)));
  return folder;
}

/** Writes PNG files of three patterns that the backbone has never seen. */
Path draw(Path folder) throws IOException {
  var random = new Random(2);
  // Each pattern is two sets of stripes, in these directions.
  Map<String, List<Integer>> angles =
      new TreeMap<>(
          Map.of(
              "checks", List.of(0, 90), "diamonds", List.of(45, 135), "slants", List.of(20, 60)));
  for (var kind : angles.entrySet()) {
    Path ofKind = Files.createDirectories(folder.resolve(kind.getKey()));
    for (int i = 0; i < 100; i++) {
      int turn = random.nextInt(-20, 20);
      Tensor first = stripes(random, turn + kind.getValue().getFirst());
      Tensor image = first.add(stripes(random, turn + kind.getValue().getLast())).div(2);
      Files.write(ofKind.resolve(i + ".png"), Raw.encodePng(image.cast(UINT8)).toByteStrings()[0]);
    }
  }
  return folder;
}

/** Returns noisy stripes in a direction, from 0 to 255. */
Tensor stripes(Random random, int degrees) {
  double across = Math.cos(Math.toRadians(degrees));
  double down = Math.sin(Math.toRadians(degrees));
  double phase = random.nextDouble(2 * Math.PI);
  double frequency = random.nextDouble(0.8, 1.4);
  float[] pixels = new float[DRAWN * DRAWN * 3];
  for (int i = 0; i < pixels.length; i++) {
    int x = i / 3 % DRAWN;
    int y = i / 3 / DRAWN;
    double wave = Math.sin(phase + frequency * (x * across + y * down));
    pixels[i] = (float) (127.5 + 100 * wave + random.nextDouble(-25, 25));
  }
  return tensor(Shape.of(DRAWN, DRAWN, 3), pixels);
}
