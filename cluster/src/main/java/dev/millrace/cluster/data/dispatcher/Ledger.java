package dev.millrace.cluster.data.dispatcher;

import dev.millrace.cluster.data.Splits;
import dev.millrace.proto.service.Change;
import dev.millrace.proto.service.DatasetRecord;
import dev.millrace.proto.service.Grant;
import dev.millrace.proto.service.IterationRecord;
import dev.millrace.proto.service.JobRecord;
import dev.millrace.proto.service.SaveRecord;
import dev.millrace.proto.service.WorkerRecord;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * All that a dispatcher remembers across a restart. It changes only through {@link #record}, and so
 * only once the journal has the change. Callers hold its monitor.
 */
final class Ledger implements AutoCloseable {
  final Map<String, DatasetRecord> datasets = new LinkedHashMap<>();
  final Map<String, WorkerRecord> workers = new LinkedHashMap<>();
  final Map<Long, JobRecord> jobs = new LinkedHashMap<>();
  final Map<Long, IterationRecord> iterations = new LinkedHashMap<>();
  final Map<String, SaveRecord> saves = new LinkedHashMap<>();

  private final Map<Long, List<Grant>> grants = new HashMap<>();
  private final Journal journal;

  /**
   * Workers may outlive a work folder, so a new one must not repeat its ids. They stay small, since
   * TensorFlow's workers cut a task's id to 32 bits.
   */
  private long lastId = ThreadLocalRandom.current().nextLong(1, 100_000) * 10_000;

  Ledger(Path folder) {
    this.journal = new Journal(folder, this::apply, this::asChanges);
  }

  long newId() {
    return ++lastId;
  }

  void record(Change.Builder change) {
    record(List.of(change.build()));
  }

  /** Makes changes that take effect together, or not at all. */
  void record(List<Change> changes) {
    if (!changes.isEmpty()) {
      List<Change> all = new ArrayList<>(changes);
      all.add(Change.newBuilder().setLastId(lastId).build());
      journal.append(all);
      changes.forEach(this::apply);
    }
  }

  /** Returns, oldest first, the grants of a source that say where it stands or may be repeated. */
  List<Grant> grants(long iteration, int source) {
    return grants.getOrDefault(iteration, List.of()).stream()
        .filter(grant -> grant.getSource() == source)
        .toList();
  }

  private void apply(Change change) {
    switch (change.getChangeCase()) {
      case LAST_ID -> lastId = change.getLastId();
      case DATASET -> datasets.put(change.getDataset().getId(), change.getDataset());
      case WORKER -> workers.put(change.getWorker().getAddress(), change.getWorker());
      case REMOVED_WORKER -> workers.remove(change.getRemovedWorker());
      case JOB -> jobs.put(change.getJob().getId(), change.getJob());
      case REMOVED_JOB -> jobs.remove(change.getRemovedJob());
      case ITERATION -> {
        IterationRecord iteration = change.getIteration();
        iterations.put(iteration.getId(), iteration);
        if (iteration.getIsFinished()) {
          grants.remove(iteration.getId());
        }
      }
      case REMOVED_ITERATION -> {
        iterations.remove(change.getRemovedIteration());
        grants.remove(change.getRemovedIteration());
      }
      case GRANT -> add(change.getGrant());
      case SAVE -> saves.put(change.getSave().getPath(), change.getSave());
      case REMOVED_SAVE -> saves.remove(change.getRemovedSave());
      case CHANGE_NOT_SET ->
          throw StatusCode.DATA_LOSS.error("The journal holds a change of an unknown kind.");
    }
  }

  /**
   * A number implies those before it, but any other split must be remembered for its repetition.
   */
  private void add(Grant grant) {
    List<Grant> known = grants.computeIfAbsent(grant.getIteration(), _ -> new ArrayList<>());
    known.removeIf(old ->
        old.getSource() == grant.getSource()
            && old.getTask() == grant.getTask()
            && (old.getRepetition() < grant.getRepetition() || Splits.isNumber(old.getFirst())));
    known.add(grant);
  }

  private List<Change> asChanges() {
    List<Change.Builder> all = new ArrayList<>();
    all.add(Change.newBuilder().setLastId(lastId));
    datasets.values().forEach(dataset -> all.add(Change.newBuilder().setDataset(dataset)));
    workers.values().forEach(worker -> all.add(Change.newBuilder().setWorker(worker)));
    jobs.values().forEach(job -> all.add(Change.newBuilder().setJob(job)));
    iterations.values().forEach(iteration -> all.add(Change.newBuilder().setIteration(iteration)));
    grants.values().stream()
        .flatMap(List::stream)
        .forEach(grant -> all.add(Change.newBuilder().setGrant(grant)));
    saves.values().forEach(save -> all.add(Change.newBuilder().setSave(save)));
    return all.stream().map(Change.Builder::build).toList();
  }

  @Override
  public synchronized void close() {
    journal.close();
  }
}
