import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.UINT8;

import dev.millrace.Index;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.model.SavedModel;
import dev.millrace.model.SummaryWriter;
import dev.millrace.nn.Batch;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Optimizer;
import dev.millrace.nn.Progress;
import dev.millrace.nn.Schedule;
import dev.millrace.nn.Score;
import dev.millrace.nn.Trainer;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;

static final int BATCH_SIZE = 64;
static final String USAGE =
    """
    Usage: examples/run fashion-mnist OUT [--data FOLDER] [--epochs N] [--examples N]
      --data      the four idx files, gzipped or not (default /usr/share/datasets/fashion-mnist)
      --epochs    passes over the training images (default 3)
      --examples  train on only the first N images (default all)\
    """;

/** Trains a CNN from scratch. Writes OUT/logs for TensorBoard, and OUT/model for TensorFlow. */
void main(String[] args) {
  try {
    run(Options.parse(args));
  } catch (IOException | IllegalArgumentException | MillraceException e) {
    System.err.println(e.getMessage());
    System.exit(1);
  }
}

void run(Options options) throws IOException {
  Path saved = options.out().resolve("model");
  if (Files.exists(saved)) {
    throw new IOException(saved + " exists already. Remove it, or name another folder.");
  }
  Batch train = read(options.data(), "train", options.examples());
  Batch test = read(options.data(), "t10k", Integer.MAX_VALUE);

  Layer model = model();
  var serving =
      function((Tensor images) -> Map.of("logits", model.call(images)))
          .trace(TensorSpec.of("images", FLOAT32, -1, 28, 28, 1));
  long steps = (long) options.epochs() * Math.ceilDiv(train.size(), BATCH_SIZE);
  Schedule schedule = Schedule.cosine(steps, 0).afterWarmUp(1 + steps / 50);

  try (var trainLog = SummaryWriter.create(options.out().resolve("logs/train"));
      var testLog = SummaryWriter.create(options.out().resolve("logs/test"))) {
    trainLog.graph(serving);
    Trainer trainer =
        Trainer.of(model, Loss.sparseCrossEntropy(), Optimizer.adam(3e-3).withSchedule(schedule))
            .withScore("accuracy", Score.accuracy())
            .withListener(Trainer.printer().andThen(progress -> log(trainLog, model, progress)));
    Iterable<Batch> batches = train.shuffled(BATCH_SIZE, Rng.seeded(2));
    while (trainer.epochs() < options.epochs()) {
      long step = trainer.fit(batches, 1).getLast().step();
      Map<String, Double> scores = trainer.evaluate(test.split(100));
      scores.forEach((name, value) -> testLog.scalar(name, step, value));
      IO.println(String.format(Locale.ROOT, "test accuracy: %.4f", scores.get("accuracy")));
    }
  }
  SavedModel.save(saved, serving);
  IO.println("saved " + saved);
}

/** Pooling comes before normalising, which then has a quarter of the work. */
Layer model() {
  var nn = Layers.seeded(1);
  return nn.sequence(
      nn.withoutBias().conv2d(16, 3),
      nn.maxPool2d(2),
      nn.batchNorm(0.9, 1e-3).then(Tensor::relu),
      nn.withoutBias().conv2d(32, 3),
      nn.maxPool2d(2),
      nn.batchNorm(0.9, 1e-3).then(Tensor::relu),
      nn.flatten(),
      nn.dense(128).then(Tensor::relu),
      nn.dropout(0.1),
      nn.dense(10));
}

void log(SummaryWriter log, Layer model, Progress progress) {
  if (progress.isEpochDone()) {
    for (var entry : model.variables().entrySet()) {
      if (entry.getValue().isTrainable()) {
        log.histogram(entry.getKey(), progress.step(), entry.getValue().value());
      }
    }
  } else if (progress.step() % 10 == 1) {
    progress.latest().forEach((name, value) -> log.scalar(name, progress.step(), value));
  }
}

Batch read(Path folder, String part, int limit) throws IOException {
  Tensor pixels = readIdx(folder, part + "-images-idx3-ubyte", 3).slice(Index.until(limit));
  Tensor labels = readIdx(folder, part + "-labels-idx1-ubyte", 1).slice(Index.until(limit));
  return new Batch(pixels.expandDims(-1).cast(FLOAT32).div(255), labels);
}

/** Reads an idx file: a code for the type and the rank, big-endian sizes, and the bytes. */
Tensor readIdx(Path folder, String name, int rank) throws IOException {
  Path zipped = folder.resolve(name + ".gz");
  Path file = Files.exists(zipped) ? zipped : folder.resolve(name);
  if (!Files.exists(file)) {
    throw new IOException(
        zipped + " is missing. Install Debian's dataset-fashion-mnist, or pass --data FOLDER.");
  }
  try (InputStream raw = Files.newInputStream(file);
      var in = new DataInputStream(file.equals(zipped) ? new GZIPInputStream(raw, 65536) : raw)) {
    if (in.readInt() != 0x800 + rank) {
      throw new IOException("It is not an idx file of bytes with " + rank + " axes.");
    }
    int[] dims = new int[rank];
    for (int axis = 0; axis < rank; axis++) {
      dims[axis] = in.readInt();
    }
    return tensor(UINT8, Shape.of(dims), ByteBuffer.wrap(in.readAllBytes()));
  } catch (EOFException e) {
    throw new IOException(file + " ends too early.", e);
  } catch (IOException | MillraceException e) {
    throw new IOException(file + ": " + e.getMessage(), e);
  }
}

record Options(Path out, Path data, int epochs, int examples) {
  static Options parse(String[] args) {
    List<Path> outs = new ArrayList<>();
    Path data = Path.of("/usr/share/datasets/fashion-mnist");
    int epochs = 3;
    int examples = Integer.MAX_VALUE;
    for (Iterator<String> words = List.of(args).iterator(); words.hasNext(); ) {
      switch (words.next()) {
        case "--data" -> data = Path.of(next(words, ".+"));
        case "--epochs" -> epochs = count(words);
        case "--examples" -> examples = count(words);
        case String word when !word.startsWith("-") -> outs.add(Path.of(word));
        default -> throw new IllegalArgumentException(USAGE);
      }
    }
    if (outs.size() != 1) {
      throw new IllegalArgumentException(USAGE);
    }
    return new Options(outs.getFirst(), data, epochs, examples);
  }

  private static int count(Iterator<String> words) {
    return Integer.parseInt(next(words, "[1-9][0-9]{0,8}"));
  }

  private static String next(Iterator<String> words, String pattern) {
    String word = words.hasNext() ? words.next() : "";
    if (!word.matches(pattern)) {
      throw new IllegalArgumentException(USAGE);
    }
    return word;
  }
}
