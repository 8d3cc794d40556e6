package dev.millrace.serving;

import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.model.warmup.RecordedRequest;
import dev.millrace.types.StatusCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A version in memory, with a queue for each signature that has been called. Nothing closes it:
 * once it is retired and its last call has ended, it is collected.
 */
final class Version {
  /** Stands for the signature that {@link SavedModel#signature()} chooses. */
  static final String DEFAULT_SIGNATURE = "";

  private final long number;
  private final SavedModel model;
  private final Batching batching;
  private final VersionMeters meters;
  private final Map<String, CallQueue> queues = new ConcurrentHashMap<>();

  private Version(long number, SavedModel model, Batching batching, VersionMeters meters) {
    this.number = number;
    this.model = model;
    this.batching = batching;
    this.meters = meters;
  }

  /**
   * Loads a version and warms it up, or throws if it is damaged or still being written.
   *
   * @param serving the version that takes the calls meanwhile
   */
  static Version load(
      ModelSource source,
      long number,
      VersionFiles files,
      VersionMeters meters,
      @Nullable Version serving) {
    if (serving != null) {
      // Loading would pass over an asset that only a call reads.
      List<String> problems = source.loader().inspect(files.folder()).fileProblems();
      if (!problems.isEmpty()) {
        throw StatusCode.DATA_LOSS.error("%s", problems.getFirst());
      }
    }
    SavedModel model = source.loader().load(files.folder());
    var version = new Version(number, model, source.batching(), meters);
    if (source.warmsUp()) {
      version.warmUp(files.folder(), serving);
    }
    // An asset has no checksum, so this is the only sign that one was read half-written.
    if (!VersionFiles.of(files.folder()).equals(files)) {
      throw StatusCode.UNAVAILABLE.error("%s changed while it was being loaded.", files.folder());
    }
    return version;
  }

  /**
   * Real calls are the best warm-up, and the cheapest: the JVM has compiled most of what they need
   * for the version before.
   */
  private void warmUp(Path folder, @Nullable Version serving) {
    boolean isWarm = false;
    for (CallQueue busy :
        serving == null ? Set.<CallQueue>of() : Set.copyOf(serving.queues.values())) {
      if (model.signatureNames().contains(busy.signature)) {
        isWarm |= Replay.of(busy, queue(busy.signature));
      }
    }
    if (!isWarm || Files.exists(RecordedRequest.fileIn(folder))) {
      model.warmUp();
    }
  }

  long number() {
    return number;
  }

  SavedModel model() {
    return model;
  }

  CallQueue queue(String signature) {
    CallQueue known = queues.get(signature);
    return known != null ? known : addQueue(signature);
  }

  private synchronized CallQueue addQueue(String signature) {
    boolean isDefault = signature.equals(DEFAULT_SIGNATURE);
    ModelFunction function = isDefault ? model.signature() : model.signature(signature);
    String name = isDefault ? nameOf(function) : signature;
    CallQueue queue =
        queues.computeIfAbsent(name, _ -> new CallQueue(name, function, batching, meters));
    queues.put(signature, queue);
    return queue;
  }

  private String nameOf(ModelFunction function) {
    return model.signatureNames().stream()
        .filter(name -> model.signature(name).equals(function))
        .findFirst()
        .orElse("__call__");
  }
}
