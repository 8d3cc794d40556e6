package dev.millrace.nn.training;

import dev.millrace.model.SummaryWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One fit's TensorBoard runs. They use the same tags, so a chart shows both curves of a score. */
public final class EpochLogs implements AutoCloseable {
  private static final String TRAIN = "train";

  private final @Nullable Path folder;
  private final Map<String, SummaryWriter> runs = new HashMap<>();

  /** Writes nothing without a folder. One that cannot be written fails now, before any training. */
  public EpochLogs(@Nullable Path folder) {
    this.folder = folder;
    if (folder != null) {
      runs.put(TRAIN, SummaryWriter.create(folder.resolve(TRAIN)));
    }
  }

  public void add(
      int epoch, Map<String, Double> train, Map<String, Double> validation, double rate) {
    train.forEach((name, value) -> scalar(TRAIN, name, epoch, value));
    scalar(TRAIN, "learning_rate", epoch, rate);
    validation.forEach((name, value) -> scalar("validation", name, epoch, value));
  }

  private void scalar(String run, String name, int epoch, double value) {
    Path root = folder;
    if (root != null) {
      runs.computeIfAbsent(run, _ -> SummaryWriter.create(root.resolve(run)))
          .scalar("epoch_" + name, epoch, value);
    }
  }

  @Override
  public void close() {
    runs.values().forEach(SummaryWriter::close);
  }
}
