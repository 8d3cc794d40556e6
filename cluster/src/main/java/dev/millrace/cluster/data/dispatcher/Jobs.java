package dev.millrace.cluster.data.dispatcher;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.data.Events;
import dev.millrace.fs.Schemes;
import dev.millrace.proto.service.Change;
import dev.millrace.proto.service.ClientHeartbeatResponse;
import dev.millrace.proto.service.GetOrCreateJobRequest;
import dev.millrace.proto.service.IterationRecord;
import dev.millrace.proto.service.JobRecord;
import dev.millrace.proto.service.ProcessTaskRequest;
import dev.millrace.proto.service.ProcessingModeDef.ShardingPolicy;
import dev.millrace.proto.service.TaskDef;
import dev.millrace.proto.service.TaskProgress;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.proto.service.WorkerHeartbeatResponse;
import dev.millrace.proto.service.WorkerRecord;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * The jobs that clients read. Each pass over a job is an iteration, which has a task on every
 * worker and is finished when all of those are. The ledger's monitor guards everything here.
 */
final class Jobs {
  private static final Duration CLIENT_SILENCE = Duration.ofMinutes(5);

  /** A client's heartbeats begin only when it is asked for its first element. */
  private static final Duration FIRST_SILENCE = Duration.ofDays(1);

  /** How long a named job's pass is kept without readers, if starting it again would be seen. */
  private static final Duration LONG_IDLENESS = Duration.ofDays(1);

  private final Ledger ledger;
  private final Datasets datasets;
  private final JobSources sources;
  private final Roster roster;
  private final Uptime time;
  private final Map<Long, Long> clientsJoined = new HashMap<>();
  private final Map<Long, Long> clientsHeard = new HashMap<>();
  private final Map<Long, Long> lastRead = new HashMap<>();

  Jobs(Ledger ledger, Datasets datasets, JobSources sources, Roster roster, Uptime time) {
    this.ledger = ledger;
    this.datasets = datasets;
    this.sources = sources;
    this.roster = roster;
    this.time = time;
  }

  /** Returns the id of a new job, or of the one that has the request's name. */
  long job(GetOrCreateJobRequest request) {
    ShardingPolicy policy = request.getProcessingModeDef().getShardingPolicy();
    if (policy != ShardingPolicy.OFF && policy != ShardingPolicy.DYNAMIC) {
      throw StatusCode.UNIMPLEMENTED.error(
          "The sharding policy %s is not supported. Use DYNAMIC or OFF.", policy);
    }
    if (request.hasNumConsumers() || request.getUseCrossTrainerCache()) {
      throw StatusCode.UNIMPLEMENTED.error(
          "Coordinated reads and the cross-trainer cache are not supported. Leave out num_consumers and cross_trainer_cache.");
    }
    synchronized (ledger) {
      var _ = datasets.find(request.getDatasetId());
      for (JobRecord job : ledger.jobs.values()) {
        GetOrCreateJobRequest first = job.getRequest();
        if (isNamed(job) && first.getJobName().equals(request.getJobName())) {
          require(
              first.getProcessingModeDef().getShardingPolicy() == policy,
              "The job '%s' exists with the sharding policy %s, not %s. Use that, or another name.",
              first.getJobName(),
              first.getProcessingModeDef().getShardingPolicy(),
              policy);
          return job.getId();
        }
      }
      var job = JobRecord.newBuilder().setId(ledger.newId()).setRequest(request);
      ledger.record(Change.newBuilder().setJob(job));
      return job.getId();
    }
  }

  private static boolean isNamed(JobRecord job) {
    return !job.getRequest().getJobName().isEmpty();
  }

  private JobRecord find(long id) {
    synchronized (ledger) {
      JobRecord job = ledger.jobs.get(id);
      if (job == null) {
        throw StatusCode.NOT_FOUND.error("The dispatcher has no job %d.", id);
      }
      return job;
    }
  }

  /** Adds a client to one pass over a job, which starts if it is the first, and returns its id. */
  long join(long jobId, long repetition) {
    GetOrCreateJobRequest job = find(jobId).getRequest();
    JobSources.Opened opened =
        job.getProcessingModeDef().getShardingPolicy() == ShardingPolicy.DYNAMIC
            ? sources.open(job.getDatasetId())
            : JobSources.Opened.NONE;
    List<TaskDef> news = List.of();
    long client;
    synchronized (ledger) {
      var _ = find(jobId);
      Optional<IterationRecord> known =
          iteration(each -> each.getJob() == jobId && each.getRepetition() == repetition);
      IterationRecord.Builder iteration =
          known.map(IterationRecord::toBuilder).orElseGet(() -> start(jobId, repetition, opened));
      client = ledger.newId();
      ledger.record(Change.newBuilder().setIteration(iteration.addClients(client)));
      clientsJoined.put(client, time.now());
      if (known.isEmpty()) {
        sources.keep(iteration.getId(), opened);
        IterationRecord started = iteration.build();
        news = started.getTasksList().stream().map(task -> define(started, task)).toList();
      }
    }
    news.stream()
        .map(task -> ProcessTaskRequest.newBuilder().setTask(task).build())
        .map(request -> roster.push(request.getTask().getWorkerAddress(), request))
        .toList()
        .forEach(CompletableFuture::join);
    return client;
  }

  private IterationRecord.Builder start(long job, long repetition, JobSources.Opened opened) {
    IterationRecord.Builder iteration =
        IterationRecord.newBuilder()
            .setId(ledger.newId())
            .setJob(job)
            .setRepetition(repetition)
            .setSources(opened.sources().size());
    ledger.workers.keySet().forEach(worker -> addTask(iteration, worker));
    return iteration;
  }

  private void addTask(IterationRecord.Builder iteration, String worker) {
    iteration.addTasksBuilder().setId(ledger.newId()).setWorker(worker);
  }

  private Optional<IterationRecord> iteration(Predicate<IterationRecord> test) {
    return ledger.iterations.values().stream().filter(test).findFirst();
  }

  private TaskDef define(IterationRecord iteration, IterationRecord.Task task) {
    GetOrCreateJobRequest job = find(iteration.getJob()).getRequest();
    return TaskDef.newBuilder()
        .setTaskId(task.getId())
        .setIterationId(iteration.getId())
        .setWorkerAddress(task.getWorker())
        .setDatasetId(job.getDatasetId())
        .setPath(Schemes.name(datasets.file(job.getDatasetId())))
        .setProcessingModeDef(job.getProcessingModeDef())
        .setNumSplitProviders(iteration.getSources())
        .build();
  }

  ClientHeartbeatResponse clientHeartbeat(long client) {
    synchronized (ledger) {
      IterationRecord iteration =
          iteration(each -> each.getClientsList().contains(client))
              .orElseThrow(() ->
                  StatusCode.NOT_FOUND.error(
                      "The dispatcher does not know reader %d: it was silent for too long, or the work folder is new. Start the pass again.",
                      client));
      clientsHeard.put(client, time.now());
      var response =
          ClientHeartbeatResponse.newBuilder().setIterationFinished(iteration.getIsFinished());
      for (IterationRecord.Task task : iteration.getTasksList()) {
        WorkerRecord worker = ledger.workers.get(task.getWorker());
        if (worker != null) {
          response
              .addTaskInfoBuilder()
              .setTaskId(task.getId())
              .setIterationId(iteration.getId())
              .setWorkerAddress(worker.getAddress())
              .setWorkerUid(worker.getUid())
              .addAllWorkerTags(worker.getTagsList())
              .addAllTransferServers(worker.getTransferServersList());
        }
      }
      return response.build();
    }
  }

  /** Takes a client off its pass. A named job's pass stays, for readers that come later. */
  void release(long client) {
    synchronized (ledger) {
      iteration(each -> each.getClientsList().contains(client))
          .ifPresent(iteration -> ledger.record(without(iteration, client)));
      clientsJoined.remove(client);
      clientsHeard.remove(client);
    }
  }

  private List<Change> without(IterationRecord iteration, long client) {
    List<Long> rest = iteration.getClientsList().stream().filter(id -> id != client).toList();
    if (rest.isEmpty() && !isNamed(find(iteration.getJob()))) {
      return removal(iteration);
    }
    return List.of(update(iteration.toBuilder().clearClients().addAllClients(rest)));
  }

  /** A job goes with its last pass. Readers ask for it anew before each. */
  private List<Change> removal(IterationRecord iteration) {
    Change removed = Change.newBuilder().setRemovedIteration(iteration.getId()).build();
    return iteration(each -> each.getJob() == iteration.getJob() && !each.equals(iteration))
            .isPresent()
        ? List.of(removed)
        : List.of(removed, Change.newBuilder().setRemovedJob(iteration.getJob()).build());
  }

  /** Returns the change to an iteration, which is finished once all its tasks are. */
  private static Change update(IterationRecord.Builder iteration) {
    if (iteration.getTasksCount() > 0
        && iteration.getTasksList().stream().allMatch(IterationRecord.Task::getIsFinished)) {
      iteration.setIsFinished(true).clearTasks();
    }
    return Change.newBuilder().setIteration(iteration).build();
  }

  /** Registers a worker if it is new, and says which tasks it should start and stop. */
  void workerHeartbeat(WorkerHeartbeatRequest request, WorkerHeartbeatResponse.Builder response) {
    synchronized (ledger) {
      register(request);
      Set<Long> surplus = new HashSet<>(request.getCurrentTasksList());
      for (IterationRecord iteration : ledger.iterations.values()) {
        for (IterationRecord.Task task : iteration.getTasksList()) {
          if (isOpenOn(request.getWorkerAddress(), task) && !surplus.remove(task.getId())) {
            response.addNewTasks(define(iteration, task));
          }
        }
      }
      response.addAllTasksToDelete(surplus);
    }
  }

  private static boolean isOpenOn(String worker, IterationRecord.Task task) {
    return task.getWorker().equals(worker) && !task.getIsFinished();
  }

  private void register(WorkerHeartbeatRequest request) {
    String address = request.getWorkerAddress();
    WorkerRecord worker =
        WorkerRecord.newBuilder()
            .setAddress(address)
            .setUid(request.getWorkerUid())
            .setIsMillrace(request.getIsMillrace())
            .addAllTags(request.getWorkerTagsList())
            .addAllTransferServers(request.getTransferServersList())
            .build();
    if (Objects.equals(ledger.workers.get(address), worker)) {
      return;
    }
    List<Change> changes = new ArrayList<>();
    changes.add(Change.newBuilder().setWorker(worker).build());
    for (IterationRecord iteration : ledger.iterations.values()) {
      if (!iteration.getIsFinished()
          && iteration.getTasksList().stream().noneMatch(t -> t.getWorker().equals(address))) {
        IterationRecord.Builder joined = iteration.toBuilder();
        addTask(joined, address);
        changes.add(update(joined));
      }
    }
    ledger.record(changes);
  }

  void finishTasks(List<TaskProgress> updates) {
    Set<Long> finished = new HashSet<>();
    updates.stream().filter(TaskProgress::getCompleted).forEach(u -> finished.add(u.getTaskId()));
    Predicate<IterationRecord.TaskOrBuilder> ends =
        task -> finished.contains(task.getId()) && !task.getIsFinished();
    synchronized (ledger) {
      List<Change> changes = new ArrayList<>();
      for (IterationRecord iteration : ledger.iterations.values()) {
        if (iteration.getTasksList().stream().anyMatch(ends)) {
          IterationRecord.Builder next = iteration.toBuilder();
          next.getTasksBuilderList().stream().filter(ends).forEach(t -> t.setIsFinished(true));
          changes.add(update(next));
        }
      }
      ledger.record(changes);
    }
  }

  /** Removes a worker, so that no pass waits for it. */
  void dropWorker(String address) {
    synchronized (ledger) {
      List<Change> changes = new ArrayList<>();
      for (IterationRecord iteration : ledger.iterations.values()) {
        List<IterationRecord.Task> rest =
            iteration.getTasksList().stream().filter(task -> !isOpenOn(address, task)).toList();
        if (rest.size() < iteration.getTasksCount()) {
          changes.add(update(iteration.toBuilder().clearTasks().addAllTasks(rest)));
        }
      }
      int passes = changes.size();
      changes.add(Change.newBuilder().setRemovedWorker(address).build());
      ledger.record(changes);
      if (passes > 0) {
        Events.warning(
            "The worker at %s is gone. Passes that go on without the elements that it held: %d.",
            address, passes);
      }
    }
    roster.forget(address);
  }

  /** Drops the workers and clients that have fallen silent, and the passes that nobody reads. */
  void tick() {
    synchronized (ledger) {
      ledger.workers.values().stream()
          .filter(roster::isGone)
          .toList()
          .forEach(worker -> dropWorker(worker.getAddress()));
      ledger.iterations.values().stream()
          .flatMap(iteration -> iteration.getClientsList().stream())
          .filter(this::isSilent)
          .toList()
          .forEach(this::release);
      ledger.iterations.values().stream()
          .filter(this::isAbandoned)
          .toList()
          .forEach(iteration -> ledger.record(removal(iteration)));
      lastRead.keySet().retainAll(ledger.iterations.keySet());
      sources.forgetEnded();
    }
  }

  private boolean isAbandoned(IterationRecord iteration) {
    if (iteration.getClientsCount() > 0) {
      lastRead.put(iteration.getId(), time.now());
    }
    boolean canStartAgain = iteration.getSources() == 0 && !iteration.getIsFinished();
    return time.hasPassed(
        canStartAgain ? CLIENT_SILENCE : LONG_IDLENESS,
        lastRead.computeIfAbsent(iteration.getId(), _ -> time.now()));
  }

  private boolean isSilent(long client) {
    Long heard = clientsHeard.get(client);
    return heard != null
        ? time.hasPassed(CLIENT_SILENCE, heard)
        : time.hasPassed(FIRST_SILENCE, clientsJoined.getOrDefault(client, 0L));
  }
}
