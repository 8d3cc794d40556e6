package dev.millrace.parallel;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Device;
import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.autodiff.Gradients;
import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Trains one model on several devices, its replicas. Each has a copy of the variables and takes a
 * share of every batch. They average their gradients, so the copies stay equal, and the weights are
 * those that one device would reach on whole batches.
 *
 * {@snippet :
 * var replicas = DataParallel.over(Device.cpu(0), Device.cpu(1));
 * Variable w = replicas.run(() -> variable(zeros(4, 1)));
 * Optimizer adam = replicas.run(() -> Optimizer.adam(1e-2));
 * TrainingStep step = replicas.step(in -> in.get(0).matmul(w).sub(in.get(1)).square().reduceMean(), adam::apply);
 * Tensor loss = step.call(x, y);
 * }
 */
public final class DataParallel {
  private final ParallelDevice device;

  private DataParallel(ParallelDevice device) {
    this.device = device;
  }

  /** Like {@link #over(List)}. */
  public static DataParallel over(Device... replicas) {
    return over(List.of(replicas));
  }

  /**
   * Takes distinct devices of the current context, local or remote, as the replicas.
   *
   * @throws MillraceException with INVALID_ARGUMENT if there are none, or one is unknown
   */
  public static DataParallel over(List<Device> replicas) {
    return new DataParallel(new ParallelDevice(replicas, true));
  }

  /** Returns the replicas, by their full names. */
  public List<Device> devices() {
    return device.fanout().leaves();
  }

  /**
   * Runs {@code body} once, with each of its ops on every replica, so that the variables it creates
   * are mirrored. Create models, optimizers and random generators here, and restore checkpoints
   * here. Anywhere, an op on a mirrored variable runs on every replica, and reading a result or
   * saving a checkpoint takes the first replica's values.
   */
  @CanIgnoreReturnValue
  public <T> T run(Supplier<T> body) {
    return device.run(body);
  }

  /** Like {@link #run(Supplier)}, for code without a result. */
  public void run(Runnable body) {
    device.run(body);
  }

  /**
   * Returns each replica's value of a mirrored variable, or of a tensor computed from one.
   *
   * @throws MillraceException with INVALID_ARGUMENT if it is not mirrored
   */
  public List<Tensor> copiesOf(Operand mirrored) {
    return run(() -> device.fanout().leavesOf(mirrored.asTensor()));
  }

  /**
   * Returns a step that computes a loss and its gradients on every replica, averages them, and
   * applies them, all in one traced function.
   *
   * @param loss takes a replica's rows of each tensor of the batch, and gives the mean loss of
   *     those rows. Every trainable variable that it uses is trained.
   * @param update applies the averaged gradients, as {@code optimizer::apply} does
   */
  public TrainingStep step(Function<List<Tensor>, Tensor> loss, Consumer<Gradients> update) {
    return new TrainingStep(device, loss, update);
  }

  /** Returns the replicas. */
  @Override
  public String toString() {
    return "DataParallel" + devices();
  }
}
