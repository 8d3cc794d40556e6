package dev.millrace.model;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.format.EventFile;
import dev.millrace.format.Histograms;
import dev.millrace.proto.Event;
import dev.millrace.proto.Summary;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;

/**
 * Writes scalars, histograms and graphs for TensorBoard. Each reaches the file at once, so a run
 * can be watched while it trains, and a crash loses nothing. Any thread may use it.
 *
 * {@snippet :
 * try (var log = SummaryWriter.create(Path.of("logs/train"))) {
 *   log.scalar("loss", step, loss.toFloat());
 * }
 * }
 */
public final class SummaryWriter implements AutoCloseable {
  private final EventFile file;

  private SummaryWriter(EventFile file) {
    this.file = file;
  }

  /**
   * Starts a new event file in a folder, creating that if needed. TensorBoard shows each folder as
   * one run, so a resumed run continues its curves.
   */
  public static SummaryWriter create(Path folder) {
    return new SummaryWriter(new EventFile(folder));
  }

  /** Returns the event file. */
  public Path path() {
    return file.path();
  }

  /** Adds a point, rounded to float32, to the curve named {@code tag}. Slashes group the curves. */
  public void scalar(String tag, long step, double value) {
    write(step, tagged(tag).setSimpleValue((float) value));
  }

  /**
   * Adds the distribution of a tensor's elements, in 30 buckets of equal width.
   *
   * @throws MillraceException with INVALID_ARGUMENT unless all are real and finite
   */
  public void histogram(String tag, long step, Tensor values) {
    try {
      write(step, tagged(tag).setHisto(Histograms.of(values.toDoubleArray())));
    } catch (MillraceException e) {
      throw e.at("Histogram '" + tag + "'");
    }
  }

  private static Summary.Value.Builder tagged(String tag) {
    require(!tag.isEmpty(), "A summary needs a tag.");
    return Summary.Value.newBuilder().setTag(tag);
  }

  private void write(long step, Summary.Value.Builder value) {
    file.write(Event.newBuilder().setStep(step).setSummary(Summary.newBuilder().addValue(value)));
  }

  /** Closes the file. Doing so again does nothing. */
  @Override
  public void close() {
    file.close();
  }
}
