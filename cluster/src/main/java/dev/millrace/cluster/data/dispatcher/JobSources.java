package dev.millrace.cluster.data.dispatcher;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.data.Pipeline;
import dev.millrace.cluster.data.Splits;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.service.Change;
import dev.millrace.proto.service.GetSplitRequest;
import dev.millrace.proto.service.GetSplitResponse;
import dev.millrace.proto.service.Grant;
import dev.millrace.proto.service.IterationRecord;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Hands out the splits of passes with dynamic sharding, each once it is in the journal. */
final class JobSources {
  private static final GetSplitResponse END =
      GetSplitResponse.newBuilder().setEndOfSplits(true).build();

  /** The sources of one pass. Where positions matter, as to a zip, splits go out one at a time. */
  record Opened(List<Source> sources, boolean allowsRuns) {
    static final Opened NONE = new Opened(List.of(), false);
  }

  private final Ledger ledger;
  private final Datasets datasets;
  private final EngineOptions engine;

  /** Guarded by the ledger, from which a missing entry is made again. */
  private final Map<Long, Opened> byIteration = new HashMap<>();

  JobSources(Ledger ledger, Datasets datasets, EngineOptions engine) {
    this.ledger = ledger;
    this.datasets = datasets;
    this.engine = engine;
  }

  Opened open(String dataset) {
    Pipeline pipeline = Pipeline.of(datasets.definition(dataset), engine);
    return new Opened(
        pipeline.dataset().splitProviders().stream().map(Source::new).toList(),
        pipeline.isDivisible());
  }

  void keep(long iteration, Opened opened) {
    byIteration.put(iteration, opened);
  }

  void forgetEnded() {
    byIteration.keySet().removeIf(iteration -> running(iteration) == null);
  }

  private @Nullable IterationRecord running(long id) {
    synchronized (ledger) {
      IterationRecord iteration = ledger.iterations.get(id);
      return iteration == null || iteration.getIsFinished() ? null : iteration;
    }
  }

  GetSplitResponse split(GetSplitRequest request) {
    IterationRecord iteration = running(request.getIterationId());
    Opened opened = iteration == null ? null : sourcesOf(iteration);
    if (iteration == null || opened == null) {
      throw StatusCode.NOT_FOUND.error("Iteration %d has ended.", request.getIterationId());
    }
    long index = request.getSplitProviderIndex();
    require(
        index >= 0 && index < opened.sources.size(),
        "Iteration %d divides %d sources, so there is no source %d.",
        iteration.getId(),
        opened.sources.size(),
        index);
    if (request.getTaskId() != 0
        && iteration.getTasksList().stream().noneMatch(t -> t.getId() == request.getTaskId())) {
      return END; // The worker was given up on, and nobody would read what it made of more.
    }
    Source source = opened.sources.get((int) index);
    synchronized (source) {
      Grant grant = repeated(request);
      if (grant == null) {
        long maxCount = opened.allowsRuns ? request.getMaxCount() : 1;
        Splits splits = source.next(request.getRepetition(), maxCount, iteration.getTasksCount());
        if (splits == null) {
          requireCurrent(iteration.getId(), opened);
          return END;
        }
        grant = record(request, splits, source.position(), opened);
      }
      return GetSplitResponse.newBuilder()
          .setSplit(grant.getFirst())
          .setRun(grant.getRun())
          .build();
    }
  }

  private @Nullable Grant repeated(GetSplitRequest request) {
    synchronized (ledger) {
      return ledger.grants(request.getIterationId(), (int) request.getSplitProviderIndex()).stream()
          .filter(old -> old.getRequestId() != 0 && old.getRequestId() == request.getRequestId())
          .findFirst()
          .orElse(null);
    }
  }

  private void requireCurrent(long iteration, Opened opened) {
    synchronized (ledger) {
      if (!opened.equals(byIteration.get(iteration)) || running(iteration) == null) {
        throw StatusCode.UNAVAILABLE.error("Iteration %d has changed meanwhile.", iteration);
      }
    }
  }

  private Grant record(GetSplitRequest request, Splits splits, long position, Opened opened) {
    Grant grant =
        Grant.newBuilder()
            .setIteration(request.getIterationId())
            .setSource((int) request.getSplitProviderIndex())
            .setTask(request.getTaskId())
            .setRequestId(request.getRequestId())
            .setRepetition(request.getRepetition())
            .setFirst(splits.first())
            .setRun(splits.run())
            .setPosition(position)
            .build();
    synchronized (ledger) {
      requireCurrent(grant.getIteration(), opened);
      try {
        ledger.record(Change.newBuilder().setGrant(grant));
      } catch (MillraceException e) {
        byIteration.remove(grant.getIteration()); // Its source is ahead of the journal.
        throw e;
      }
    }
    return grant;
  }

  private @Nullable Opened sourcesOf(IterationRecord iteration) {
    long id = iteration.getId();
    String dataset;
    synchronized (ledger) {
      if (byIteration.containsKey(id) || running(id) == null) {
        return byIteration.get(id);
      }
      dataset =
          Objects.requireNonNull(ledger.jobs.get(iteration.getJob())).getRequest().getDatasetId();
    }
    Opened opened = iteration.getSources() == 0 ? Opened.NONE : open(dataset);
    synchronized (ledger) {
      for (int i = 0; i < opened.sources.size(); i++) {
        resume(opened.sources.get(i), ledger.grants(id, i));
      }
      return byIteration.computeIfAbsent(id, _ -> opened);
    }
  }

  private static void resume(Source source, List<Grant> grants) {
    if (!grants.isEmpty()) {
      Grant last = grants.getLast();
      List<TensorProto> named =
          grants.stream()
              .filter(grant -> grant.getRepetition() == last.getRepetition())
              .map(Grant::getFirst)
              .filter(split -> !Splits.isNumber(split))
              .toList();
      source.resume(last.getRepetition(), last.getPosition(), named);
    }
  }
}
