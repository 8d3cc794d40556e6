package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.data.Dataset;
import dev.millrace.model.Trackable;
import dev.millrace.types.MillraceException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Trains a model on batches. The model's call, the loss, the gradients and the update are traced
 * into one compiled plan, once for each shape of batch. It belongs to one thread at a time.
 *
 * {@snippet :
 * var trainer = Trainer.of(model, Loss.sparseCrossEntropy(), Optimizer.adam(1e-3))
 *     .withScore("accuracy", Score.accuracy());
 * trainer.fit(new Batch(images, labels).shuffled(128, Rng.seeded(1)), 3);
 * double accuracy = trainer.evaluate(test.split(500)).get("accuracy");
 * }
 *
 * <p>In a checkpoint it stands for the model, the optimizer and the number of epochs done. Each
 * {@code with} method returns a trainer that shares these with this one.
 */
public final class Trainer implements Trackable {
  private static final String LOSS = "loss";

  private final Layer model;
  private final Optimizer optimizer;
  private final Variable epochs;
  private final Loss loss;
  private final Map<String, Score> scores;
  private final Consumer<Progress> listener;
  private final TracedFunction<List<Tensor>> trainStep = Tf.function(this::train);
  private final TracedFunction<List<Tensor>> testStep = Tf.function(this::test);

  private Trainer(
      Layer model,
      Optimizer optimizer,
      Variable epochs,
      Loss loss,
      Map<String, Score> scores,
      Consumer<Progress> listener) {
    this.model = model;
    this.optimizer = optimizer;
    this.epochs = epochs;
    this.loss = loss;
    this.scores = scores;
    this.listener = listener;
  }

  /** Returns a trainer of all the model's {@link Layer#trainableVariables}. */
  public static Trainer of(Layer model, Loss loss, Optimizer optimizer) {
    return new Trainer(
        model, optimizer, Tf.variable("epochs", Tf.tensor(0), false), loss, Map.of(), printer());
  }

  /**
   * Returns the listener that a trainer starts with. It prints to standard error every five seconds
   * and after each epoch.
   */
  public static Consumer<Progress> printer() {
    return new ProgressPrinter();
  }

  /** Reports another score beside {@code loss}. */
  public Trainer withScore(String name, Score score) {
    require(!names().contains(name), "There is a score named '%s' already.", name);
    Map<String, Score> more = new LinkedHashMap<>(scores);
    more.put(name, score);
    return new Trainer(model, optimizer, epochs, loss, more, listener);
  }

  /**
   * Reports to a listener, in place of the {@link #printer}, after each step and each epoch. It
   * runs on the training thread between steps, so it may save a checkpoint or evaluate.
   */
  public Trainer withListener(Consumer<Progress> replacement) {
    return new Trainer(model, optimizer, epochs, loss, scores, replacement);
  }

  /**
   * Trains for {@code count} more epochs, each a new pass over the batches. Empty batches are
   * passed over.
   *
   * @return the last report of each epoch
   * @throws MillraceException with INVALID_ARGUMENT if a pass has no example
   */
  @CanIgnoreReturnValue
  public List<Progress> fit(Iterable<Batch> batches, int count) {
    require(count >= 0, "The number of epochs is %d, but must not be negative.", count);
    List<Progress> history = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      history.add(fitEpoch(batches));
    }
    return List.copyOf(history);
  }

  /**
   * Like {@link #fit(Iterable, int)}, on a dataset of batches with two components: the inputs and
   * then the labels, or the inputs under any name and the labels under {@code y}, {@code label},
   * {@code labels}, {@code target} or {@code targets}.
   */
  @CanIgnoreReturnValue
  public List<Progress> fit(Dataset batches, int count) {
    return fit(new DatasetBatches(batches), count);
  }

  private Progress fitEpoch(Iterable<Batch> batches) {
    int epoch = epochs() + 1;
    long start = System.nanoTime();
    Tally all =
        pass(batches, trainStep, soFar -> listener.accept(progress(epoch, start, soFar, false)));
    epochs.assignAdd(1);
    Progress done = progress(epoch, start, all, true);
    listener.accept(done);
    return done;
  }

  private Progress progress(int epoch, long start, Tally tally, boolean done) {
    return new Progress(
        epoch,
        optimizer.steps().toLong(),
        tally.examples(),
        Duration.ofNanos(System.nanoTime() - start),
        tally.means(),
        tally.latest(),
        done);
  }

  /**
   * Returns {@code loss} and the other scores in inference, as means over all examples.
   *
   * @throws MillraceException with INVALID_ARGUMENT if there is no example
   */
  public Map<String, Double> evaluate(Iterable<Batch> batches) {
    return pass(batches, testStep, _ -> {}).means();
  }

  /** Like {@link #evaluate(Iterable)}, on a dataset such as {@link #fit(Dataset, int)} takes. */
  public Map<String, Double> evaluate(Dataset batches) {
    return evaluate(new DatasetBatches(batches));
  }

  /** Returns how many epochs are done, counting those of a restored checkpoint. */
  public int epochs() {
    return epochs.value().toInt();
  }

  private Tally pass(
      Iterable<Batch> batches, TracedFunction<List<Tensor>> step, Consumer<Tally> afterStep) {
    var tally = new Tally(names());
    batches.forEach(batch -> {
      if (batch.size() > 0) {
        tally.add(step.call(batch.inputs(), batch.labels()), batch.size());
        afterStep.accept(tally);
      }
    });
    require(
        tally.examples() > 0,
        "The batches hold no example. Each pass over them must start from the beginning.");
    return tally;
  }

  private List<Tensor> train(Tensor inputs, Tensor labels) {
    var tape = new GradientTape();
    Tensor predictions = tape.record(() -> model.call(inputs, true));
    Tensor value = tape.record(() -> loss.of(labels, predictions));
    optimizer.apply(tape.gradients(value, model.trainableVariables()));
    return measure(value, labels, predictions);
  }

  private List<Tensor> test(Tensor inputs, Tensor labels) {
    Tensor predictions = model.call(inputs);
    return measure(loss.of(labels, predictions), labels, predictions);
  }

  private List<Tensor> measure(Tensor lossValue, Tensor labels, Tensor predictions) {
    List<Tensor> values = new ArrayList<>(List.of(lossValue));
    scores.values().forEach(score -> values.add(score.of(labels, predictions)));
    for (int i = 0; i < values.size(); i++) {
      require(
          values.get(i).rank() <= 0,
          "The score '%s' must be a scalar, but has shape %s.",
          names().get(i),
          values.get(i).shape());
    }
    return values;
  }

  private List<String> names() {
    return Stream.concat(Stream.of(LOSS), scores.keySet().stream()).toList();
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("model", model, "optimizer", optimizer, "epochs", epochs);
  }
}
