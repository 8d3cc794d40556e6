package dev.millrace.serving;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.Tensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A model of a {@link ModelRepository}, which any number of threads may call. Each call goes to the
 * default signature of the highest version that is available then. The {@code with} methods return
 * a view that calls something else, or has a deadline; they are cheap, and change nothing here.
 *
 * <p>Besides the model's own errors, a call fails with RESOURCE_EXHAUSTED if too many wait,
 * DEADLINE_EXCEEDED after its time-out, NOT_FOUND for a version or label that is not served, and
 * UNAVAILABLE if no version is loaded or the repository is closed.
 */
public final class ServedModel {
  private final VersionWatcher watcher;
  private final Scheduler scheduler;
  private final Supplier<Version> version;
  private final String signature;
  private final @Nullable Duration timeout;

  ServedModel(VersionWatcher watcher, Scheduler scheduler) {
    this(watcher, scheduler, watcher::latest, Version.DEFAULT_SIGNATURE, null);
  }

  private ServedModel(
      VersionWatcher watcher,
      Scheduler scheduler,
      Supplier<Version> version,
      String signature,
      @Nullable Duration timeout) {
    this.watcher = watcher;
    this.scheduler = scheduler;
    this.version = version;
    this.signature = signature;
    this.timeout = timeout;
  }

  /** Calls the signature of this name, or for an empty name the default one. */
  public ServedModel withSignature(String name) {
    return new ServedModel(watcher, scheduler, version, name, timeout);
  }

  /** Calls the version with this number, for as long as it is served. */
  public ServedModel withVersion(long number) {
    return new ServedModel(watcher, scheduler, () -> watcher.version(number), signature, timeout);
  }

  /** Calls the version that has this {@linkplain ModelSource#withLabel label} at the time. */
  public ServedModel withLabel(String label) {
    return new ServedModel(watcher, scheduler, () -> watcher.labelled(label), signature, timeout);
  }

  /**
   * Gives each call this long, its wait included. After that it is taken off the queue, or stopped
   * at its next step unless other calls in its batch still need that.
   */
  public ServedModel withTimeout(Duration time) {
    return new ServedModel(watcher, scheduler, version, signature, time);
  }

  /**
   * Calls the version that a call would reach now, even once that has been replaced. Use it to know
   * which version answered, or to make several calls to one. It keeps that version in memory.
   */
  public ServedModel pinned() {
    Version current = version.get();
    return new ServedModel(watcher, scheduler, () -> current, signature, timeout);
  }

  /**
   * Computes all outputs, as {@link ModelFunction#call(Map)} does. Interrupting the thread ends the
   * call with CANCELLED.
   *
   * @throws MillraceException if the call is refused or fails
   */
  public Map<String, Tensor> call(Map<String, Tensor> inputs) {
    return scheduler.run(new Call(queue(), inputs, timeout));
  }

  /** Computes the only output from the only input, not counting those that have a default. */
  public Tensor call(Tensor input) {
    CallQueue queue = queue();
    return sole(scheduler.run(new Call(queue, named(queue, input), timeout)));
  }

  /**
   * Starts a call, and returns at once. Every failure, a refusal too, arrives through the future,
   * and cancelling it stops the call. Unless it is complete already, it is completed on a virtual
   * thread, so what depends on it may block.
   */
  public CompletableFuture<Map<String, Tensor>> callAsync(Map<String, Tensor> inputs) {
    try {
      return scheduler.start(new Call(queue(), inputs, timeout), outputs -> outputs);
    } catch (MillraceException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Like {@link #callAsync(Map)}, for a signature with one input and one output. */
  public CompletableFuture<Tensor> callAsync(Tensor input) {
    try {
      CallQueue queue = queue();
      return scheduler.start(new Call(queue, named(queue, input), timeout), ServedModel::sole);
    } catch (MillraceException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * Fails as a call would if it were made now, with no regard to its inputs. A server can so shed
   * load before it spends time on reading a request.
   *
   * @throws MillraceException with RESOURCE_EXHAUSTED if too many calls wait
   */
  public void checkCapacity() {
    scheduler.checkCapacity(queue());
  }

  private CallQueue queue() {
    return version.get().queue(signature);
  }

  private static Map<String, Tensor> named(CallQueue queue, Tensor input) {
    String name = queue.soleInput();
    if (name == null) {
      throw invalid(
          "Call this with a map, as it has not just one input and one output: %s.",
          queue.runner.function);
    }
    return Map.of(name, input);
  }

  private static Tensor sole(Map<String, Tensor> outputs) {
    return outputs.values().iterator().next();
  }

  /** Returns the model's name. */
  public String name() {
    return watcher.source().name();
  }

  /** Returns where the model's versions are, and how they are served now. */
  public ModelSource source() {
    return watcher.source();
  }

  /** Tells whether some version of the model takes calls. */
  public boolean isAvailable() {
    return watcher.isAvailable();
  }

  /** Returns the versions that are served or wanted and the last few that were, highest first. */
  public List<VersionStatus> versions() {
    return watcher.statuses();
  }

  /** Returns the number of the version that a call would reach now. */
  public long version() {
    return version.get().number();
  }

  /** Returns that version's model, to look at. Calling it directly bypasses all limits. */
  public SavedModel savedModel() {
    return version.get().model();
  }

  /** Returns that version's signature, to look at. Calling it directly bypasses all limits. */
  public ModelFunction function() {
    return queue().runner.function;
  }

  @Override
  public String toString() {
    return "ServedModel " + watcher.source();
  }
}
