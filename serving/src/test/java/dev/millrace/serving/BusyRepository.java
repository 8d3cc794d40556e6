package dev.millrace.serving;

import static dev.millrace.serving.Models.row;

import dev.millrace.Tensor;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.UnaryOperator;

/** A repository with one place to run in, a model, and a gate that can take that place. */
final class BusyRepository implements AutoCloseable {
  final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  final ModelRepository repository;
  final Gate gate;
  final ServedModel model;

  BusyRepository(Path folder, UnaryOperator<ModelRepository.Builder> limits, Batching batching) {
    repository =
        limits
            .apply(
                ModelRepository.builder()
                    .concurrency(1)
                    .pollInterval(Duration.ZERO)
                    .metrics(meters))
            .build();
    gate = new Gate(repository, folder.resolve("gate"));
    Models.scaling(folder.resolve("m/1"), 2);
    model =
        repository.watch(
            ModelSource.of("m", folder.resolve("m")).withWarmUp(false).withBatching(batching));
  }

  /** Makes calls until the signature has been timed, as only then do its batches grow. */
  static ServedModel measured(ServedModel signature, Tensor input) {
    for (int i = 0; i < 200; i++) {
      var _ = signature.call(input);
    }
    return signature;
  }

  ServedModel measured() {
    return measured(model, row(1));
  }

  DistributionSummary batches() {
    return meters.get("millrace.serving.batch.rows").tags("model", "m", "version", "1").summary();
  }

  double queued() {
    return meters.get("millrace.serving.queue").tags("model", "m", "version", "1").gauge().value();
  }

  @Override
  public void close() {
    gate.open();
    repository.close();
  }
}
