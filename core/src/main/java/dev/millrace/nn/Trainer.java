package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Variable;
import dev.millrace.data.Dataset;
import dev.millrace.model.Trackable;
import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.training.Adapted;
import dev.millrace.nn.training.Columns;
import dev.millrace.nn.training.Objective;
import dev.millrace.nn.training.Output;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Trains a {@link Layer} or a {@link Model} on batches. The model's call, the loss, the gradients
 * and the update are traced into one compiled plan, once for each shape of batch. It belongs to one
 * thread at a time.
 *
 * {@snippet :
 * var trainer = Trainer.of(model, Loss.sparseCrossEntropy(), Optimizer.adam(1e-3))
 *     .withScore("accuracy", Score.accuracy());
 * trainer.fit(new Batch(images, labels).shuffled(128, Rng.seeded(1)), 3);
 * double accuracy = trainer.evaluate(test.split(500)).get("accuracy");
 * }
 *
 * <p>In a checkpoint it stands for the model, the optimizer, the number of epochs done, the
 * position in the data and the state of early stopping, so a run that is restored goes on as if it
 * had never stopped. Each {@code with} method returns a trainer that shares these with this one.
 */
public final class Trainer implements Trackable {
  private final TrainingLoop loop;

  private Trainer(TrainingLoop loop) {
    this.loop = loop;
  }

  /**
   * Returns a trainer of all the model's {@link Layer#trainableVariables}, and of the loss's if
   * that is a {@link Trackable}.
   */
  public static Trainer of(Layer model, Loss loss, Optimizer optimizer) {
    return new Trainer(TrainingLoop.of(model, loss, optimizer));
  }

  /**
   * Returns a trainer that minimises the sum of some outputs' losses. The labels of an output are
   * the batch's tensor of the same name, and the model gets all tensors but labels and weights.
   * With several losses, each is also reported by itself, as {@code OUTPUT_loss}.
   *
   * @param losses by the name of the output; other outputs are left alone
   */
  public static Trainer of(Model model, Map<String, ? extends Loss> losses, Optimizer optimizer) {
    require(!losses.isEmpty(), "At least one output needs a loss.");
    return new Trainer(TrainingLoop.of(model, losses, optimizer));
  }

  /**
   * Returns the listener that a trainer starts with. It prints to standard error every five seconds
   * and after each epoch.
   */
  public static Consumer<Progress> printer() {
    return new ProgressPrinter();
  }

  private Trainer with(Consumer<TrainingLoop> change) {
    TrainingLoop copy = loop.copy();
    change.accept(copy);
    return new Trainer(copy);
  }

  private Trainer withObjective(Objective objective) {
    return with(copy -> copy.objective = objective);
  }

  private Trainer withOutput(String output, UnaryOperator<Output> change) {
    return withObjective(loop.objective.with(output, change));
  }

  /** Reports another score of the only output beside {@code loss}. */
  public Trainer withScore(String name, Score score) {
    return withScore(loop.objective.onlyOutput("withScore"), name, score);
  }

  /** Reports a score of one output: as {@code OUTPUT_NAME} if several have a loss. */
  public Trainer withScore(String output, String name, Score score) {
    return withObjective(loop.objective.withScore(output, name, Scores.measure(score)));
  }

  /** Multiplies an output's loss in the sum that is minimised. It is reported without that. */
  public Trainer withLossWeight(String output, double weight) {
    Arguments.notNegative("weight of a loss", weight);
    return withOutput(output, old -> old.withFactor(weight));
  }

  /**
   * Multiplies each example's losses by the batch's tensor of this name, in training and in
   * evaluation. As in Keras, the sum is divided by the number of examples, not by their weight. The
   * tensor is {@code [batch]}, or {@code [batch, time]} for a loss at each step.
   */
  public Trainer withSampleWeights(String weights) {
    return withObjective(loop.objective.withEach(old -> old.withSampleWeights(weights)));
  }

  /** Like {@link #withSampleWeights(String)}, for one output. */
  public Trainer withSampleWeights(String output, String weights) {
    return withOutput(output, old -> old.withSampleWeights(weights));
  }

  /**
   * Weighs each example by the class of its label, in training but not in evaluation. That
   * multiplies any sample weight.
   *
   * @param weights for the classes from 0 on; further classes weigh 1
   */
  public Trainer withClassWeights(double... weights) {
    return withClassWeights(loop.objective.onlyOutput("withClassWeights"), weights);
  }

  /** Like {@link #withClassWeights(double...)}, for one output. */
  public Trainer withClassWeights(String output, double... weights) {
    List<Double> copy = Arrays.stream(weights).boxed().toList();
    copy.forEach(weight -> Arguments.notNegative("weight of a class", weight));
    return withOutput(output, old -> old.withClassWeights(copy));
  }

  /**
   * Keeps a layer or a loaded model as it is, wherever the model or a loss uses it. Its variables
   * are not trained, and its dropout and batch normalisation run as in inference. Gradients pass
   * through it only if something before it is trained.
   */
  public Trainer withFrozen(Trackable part) {
    return with(copy -> copy.frozen = copy.frozen.with(part, true));
  }

  /** Undoes {@link #withFrozen} for a part, which may lie inside one that stays frozen. */
  public Trainer withUnfrozen(Trackable part) {
    return with(copy -> copy.frozen = copy.frozen.with(part, false));
  }

  /** Undoes {@link #withFrozen} for some variables, such as a loaded model's last ones. */
  public Trainer withUnfrozen(Collection<Variable> variables) {
    Map<String, ?> children = Map.of("variables", List.copyOf(variables));
    return withUnfrozen(() -> children);
  }

  /**
   * Goes on with another optimizer, as after unfreezing. That one counts its own steps, and stands
   * in a checkpoint of the trainer that is returned.
   */
  public Trainer withOptimizer(Optimizer replacement) {
    return with(copy -> copy.optimizer = replacement);
  }

  /** Evaluates these batches after each epoch, and reports each score as {@code val_NAME} too. */
  public Trainer withValidation(Iterable<Batch> batches) {
    return with(copy -> copy.validation = columns(batches));
  }

  /** Like {@link #withValidation(Iterable)}. */
  public Trainer withValidation(NamedBatches batches) {
    return with(copy -> copy.validation = columns(batches));
  }

  /** Like {@link #withValidation(Iterable)}, on a dataset such as {@code fit} takes. */
  public Trainer withValidation(Dataset batches) {
    return with(copy -> copy.validation = columns(batches));
  }

  /**
   * Ends each {@code fit} once a score no longer improves. Whether it ends early or not, the model
   * is left with the weights and moving statistics of that fit's best epoch.
   */
  public Trainer withEarlyStopping(EarlyStopping when) {
    return with(copy -> copy.stopping = when.rule());
  }

  /**
   * Writes each epoch's scores and learning rate for TensorBoard, to the runs {@code train} and
   * {@code validation} in this folder.
   */
  public Trainer withTensorBoard(Path folder) {
    return with(copy -> copy.logs = folder);
  }

  /**
   * Reports to a listener, in place of the {@link #printer}, after each step and each epoch. It
   * runs on the training thread between steps, so it may save a checkpoint or evaluate.
   */
  public Trainer withListener(Consumer<Progress> replacement) {
    return with(copy -> copy.listener = replacement);
  }

  /**
   * Trains for {@code count} more epochs, each a new pass over the batches, unless it {@linkplain
   * #withEarlyStopping stops early}. Empty batches are passed over. If an epoch over the same
   * batches was left unfinished, here or in a restored checkpoint, the first is the rest of that
   * one.
   *
   * @return the last report of each epoch
   * @throws MillraceException with INVALID_ARGUMENT if a pass has no example; if the loss depends
   *     on a trainable variable that is neither listed nor {@link #withFrozen frozen}; or if a
   *     step's loss, gradients or moving statistics are not finite. That step then changes nothing.
   */
  @CanIgnoreReturnValue
  public List<Progress> fit(Iterable<Batch> batches, int count) {
    return loop.fit(columns(batches), count);
  }

  /** Like {@link #fit(Dataset, int)}. */
  @CanIgnoreReturnValue
  public List<Progress> fit(NamedBatches batches, int count) {
    return loop.fit(columns(batches), count);
  }

  /**
   * Like {@link #fit(Iterable, int)}, on a dataset of batches. Their components are either:
   *
   * <ul>
   *   <li>the inputs, the labels and perhaps the weights, by position. For a {@link Model} each may
   *       be a map; or
   *   <li>named. A {@code Model}'s labels are named as its outputs are. A {@link Layer}'s are named
   *       {@code y}, {@code label}, {@code labels}, {@code target} or {@code targets}, and its
   *       inputs may have any other name.
   * </ul>
   */
  @CanIgnoreReturnValue
  public List<Progress> fit(Dataset batches, int count) {
    return loop.fit(columns(batches), count);
  }

  /**
   * Returns {@code loss} and the other scores in inference, over all examples.
   *
   * @throws MillraceException with INVALID_ARGUMENT if there is no example
   */
  public Map<String, Double> evaluate(Iterable<Batch> batches) {
    return loop.evaluate(columns(batches));
  }

  /** Like {@link #evaluate(Iterable)}. */
  public Map<String, Double> evaluate(NamedBatches batches) {
    return loop.evaluate(columns(batches));
  }

  /** Like {@link #evaluate(Iterable)}, on a dataset such as {@link #fit(Dataset, int)} takes. */
  public Map<String, Double> evaluate(Dataset batches) {
    return loop.evaluate(columns(batches));
  }

  private static Iterable<Columns> columns(Iterable<Batch> batches) {
    return new Adapted<>(batches, Batch::columns);
  }

  private static Iterable<Columns> columns(NamedBatches batches) {
    return new Adapted<>(batches.source(), Columns::of);
  }

  private static Iterable<Columns> columns(Dataset batches) {
    return Columns.from(batches);
  }

  /** Returns how many epochs are done, counting those of a restored checkpoint. */
  public int epochs() {
    return loop.epochs();
  }

  @Override
  public Map<String, ?> children() {
    return loop.children();
  }
}
