package dev.millrace.serving;

import static java.lang.System.Logger.Level.WARNING;

import dev.millrace.host.Limits;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the versions of one model in step with its folder. A version is retired only after one that
 * takes its place has been loaded. Callers never wait for any of this.
 */
final class VersionWatcher {
  static final System.Logger LOG = System.getLogger("dev.millrace.serving");

  /** Their statuses can still be asked for, and their metrics get a last scrape. */
  private static final int UNWANTED_SLOTS_KEPT = 4;

  /** What calls see. Labels change in the same instant as the versions that they name. */
  private record Serving(NavigableMap<Long, Version> versions, Map<String, Long> labels) {}

  private final MeterRegistry registry;
  private final NavigableMap<Long, VersionSlot> slots =
      new ConcurrentSkipListMap<>(Comparator.reverseOrder());
  private final SequencedSet<Long> unwanted = new LinkedHashSet<>();
  private volatile ModelSource source;
  private volatile Serving serving = new Serving(Collections.emptyNavigableMap(), Map.of());
  private volatile @Nullable MillraceException problem;
  private boolean isClosed;

  VersionWatcher(ModelSource source, MeterRegistry registry) {
    this.source = source;
    this.registry = registry;
  }

  synchronized void change(ModelSource next) {
    source = next;
    refresh();
  }

  /** Like {@link #poll}, but does not wait for the time to retry. */
  synchronized void refresh() {
    slots.values().forEach(VersionSlot::retryAtOnce);
    poll();
  }

  /** Throws nothing, since that would end the polling. */
  synchronized void poll() {
    if (isClosed) {
      return;
    }
    try {
      problem = serveBestOf(VersionFiles.versionsIn(source.base()));
    } catch (MillraceException e) {
      report(e);
    } catch (OutOfMemoryError e) {
      report(Limits.outOfHeap("Watching " + source.base(), e));
    } catch (RuntimeException e) {
      report(StatusCode.INTERNAL.error(e, "Watching %s failed: %s", source.base(), e));
    }
  }

  private void report(MillraceException found) {
    MillraceException last = problem;
    if (last == null || !last.getMessage().equals(found.getMessage())) {
      LOG.log(WARNING, "Model '" + source.name() + "': " + found.getMessage());
    }
    problem = found;
  }

  /** Returns the failure of the highest version, if none of them is good. */
  private @Nullable MillraceException serveBestOf(NavigableMap<Long, Path> folders) {
    VersionPolicy policy = source.versions();
    NavigableMap<Long, Version> loaded = new TreeMap<>();
    Set<Long> wanted = new HashSet<>();
    MillraceException firstFailure = null;
    boolean hasGoodOne = false;
    for (Map.Entry<Long, Path> folder : folders.entrySet()) {
      long number = folder.getKey();
      if (loaded.size() == policy.count()) {
        break;
      } else if (!policy.allows(number) || !Files.isDirectory(folder.getValue())) {
        continue;
      }
      wanted.add(number);
      VersionSlot slot =
          slots.computeIfAbsent(
              number,
              _ -> new VersionSlot(number, new VersionMeters(registry, source.name(), number)));
      slot.update(source, folder.getValue(), highest());
      Version version = slot.loaded();
      if (version != null) {
        loaded.put(number, version);
      }
      hasGoodOne |= slot.failure() == null;
      firstFailure = firstFailure != null ? firstFailure : slot.failure();
    }
    if (wanted.isEmpty()) {
      throw StatusCode.NOT_FOUND.error(
          "%s has no version to serve under the policy %s. Put a SavedModel in a folder with a number for its name, such as %s.",
          source.base(), policy, source.base().resolve("1"));
    }
    if (!loaded.isEmpty()) {
      serve(loaded);
    }
    forgetOldestExcept(wanted);
    return hasGoodOne ? null : firstFailure;
  }

  private void serve(NavigableMap<Long, Version> versions) {
    serving = new Serving(versions, source.labels());
    slots.forEach((number, slot) -> {
      if (versions.containsKey(number)) {
        slot.markAvailable();
      } else {
        slot.retire();
      }
    });
  }

  private void forgetOldestExcept(Set<Long> wanted) {
    unwanted.addAll(slots.descendingKeySet());
    unwanted.removeIf(number -> wanted.contains(number) || serving.versions().containsKey(number));
    while (unwanted.size() > UNWANTED_SLOTS_KEPT) {
      VersionSlot slot = slots.remove(unwanted.removeFirst());
      if (slot != null) {
        slot.removeMeters();
      }
    }
  }

  synchronized void close() {
    isClosed = true;
    problem = StatusCode.UNAVAILABLE.error("It has been taken out of its repository.");
    serve(Collections.emptyNavigableMap());
    slots.values().forEach(VersionSlot::removeMeters);
  }

  ModelSource source() {
    return source;
  }

  /** Returns why the source gave no version when it was last looked at. */
  @Nullable MillraceException problem() {
    return problem;
  }

  boolean isAvailable() {
    return !serving.versions().isEmpty();
  }

  List<VersionStatus> statuses() {
    return slots.values().stream().map(VersionSlot::status).toList();
  }

  private @Nullable Version highest() {
    Map.Entry<Long, Version> last = serving.versions().lastEntry();
    return last == null ? null : last.getValue();
  }

  Version latest() {
    Version version = highest();
    if (version == null) {
      MillraceException why = problem;
      throw StatusCode.UNAVAILABLE.error(
          "Model '%s' has no version to call. %s",
          source.name(), why == null ? "It is being loaded." : why.getMessage());
    }
    return version;
  }

  Version version(long number) {
    return versionOf(serving, number);
  }

  Version labelled(String label) {
    Serving now = serving;
    Long number = now.labels().get(label);
    if (number == null) {
      throw StatusCode.NOT_FOUND.error(
          "Model '%s' has no label '%s'. Its labels are %s.",
          source.name(), label, new TreeMap<>(now.labels()).keySet());
    }
    return versionOf(now, number);
  }

  private Version versionOf(Serving now, long number) {
    Version version = now.versions().get(number);
    if (version == null) {
      throw StatusCode.NOT_FOUND.error(
          "Model '%s' does not serve version %d. It serves %s.",
          source.name(), number, now.versions().keySet());
    }
    return version;
  }
}
