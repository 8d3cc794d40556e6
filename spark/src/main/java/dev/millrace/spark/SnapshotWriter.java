package dev.millrace.spark;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.TensorSpec;
import dev.millrace.format.snapshot.Chunk;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.format.snapshot.ElementSpecs;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.proto.StructuredValue;
import dev.millrace.types.Compression;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;

/**
 * Writes a DataFrame as a snapshot that {@code tf.data.Dataset.load} reads: a dict for each row,
 * with a tensor for each column. It is immutable: each setter returns a new writer.
 *
 * <p>Every row is stored exactly once, even if tasks are retried or speculated. Each attempt writes
 * a file of its own, and the driver commits only the one whose result Spark has accepted.
 *
 * {@snippet :
 * long rows = SnapshotWriter.of(examples).shape("pixels", 28, 28).save(Path.of("/shared/train"));
 * }
 */
public final class SnapshotWriter {
  private final Dataset<Row> frame;
  private final Map<String, TensorSpec> columns;
  private final Compression compression;

  private SnapshotWriter(
      Dataset<Row> frame, Map<String, TensorSpec> columns, Compression compression) {
    this.frame = frame;
    this.columns = columns;
    this.compression = compression;
  }

  /**
   * Returns a writer for all the columns of a DataFrame.
   *
   * @throws MillraceException with INVALID_ARGUMENT if no tensor can hold one of them
   */
  public static SnapshotWriter of(Dataset<?> frame) {
    Map<String, TensorSpec> columns = new HashMap<>();
    for (StructField field : frame.schema().fields()) {
      require(
          columns.put(field.name(), ColumnTypes.specOf(field)) == null,
          "There are two columns named '%s'. Rename one.",
          field.name());
    }
    require(!columns.isEmpty(), "A snapshot needs at least one column.");
    return new SnapshotWriter(frame.toDF(), columns, Compression.SNAPPY);
  }

  /** Chooses the compression. The default is Snappy, as in TensorFlow. */
  public SnapshotWriter compression(Compression kind) {
    return new SnapshotWriter(frame, columns, kind);
  }

  /**
   * Declares the shape of a column's tensors, which every row must then fit; -1 leaves a dimension
   * open. A flat array fills it in row-major order. By default all the dimensions of an array are
   * open.
   */
  public SnapshotWriter shape(String column, long... dims) {
    TensorSpec spec = columns.get(column);
    if (spec == null) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "There is no column '%s'; there are %s.", column, Arrays.toString(frame.columns()));
    }
    Map<String, TensorSpec> changed = new HashMap<>(columns);
    changed.put(column, new TensorSpec(column, spec.dtype(), Shape.of(dims)));
    return new SnapshotWriter(frame, changed, compression);
  }

  /**
   * Runs the job, and returns the number of rows. If it fails, readers of the snapshot get the
   * error.
   *
   * @param folder an unused folder that the driver and all executors reach under this name
   * @throws MillraceException with ALREADY_EXISTS if it holds a dataset
   */
  @CanIgnoreReturnValue
  public long save(Path folder) {
    var snapshot = new DistributedSnapshot(folder.toAbsolutePath());
    Map<String, StructuredValue> parts = new HashMap<>();
    columns.forEach(
        (name, spec) -> parts.put(name, ElementSpecs.tensor(spec.dtype(), spec.shape())));
    var task =
        ChunkTask.of(Schemes.name(snapshot.root()), frame.schema(), columns.values(), compression);
    snapshot.create(ElementSpecs.dict(parts), compression);
    try {
      long rows = commit(snapshot, frame.javaRDD().mapPartitions(task).collect());
      snapshot.markDone();
      return rows;
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      markFailed(snapshot, e);
      throw e;
    } finally {
      // A speculated attempt may still be writing there, so a leftover is no failure.
      var _ = FileOps.deleteTree(snapshot.streamsFolder());
    }
  }

  private static long commit(DistributedSnapshot snapshot, List<long[]> results) {
    long rows = 0;
    for (long[] result : results) {
      ChunkTask.Written written = ChunkTask.Written.of(result);
      snapshot.commit(written.file(snapshot), new Chunk(written.partition(), 0, written.rows()));
      rows += written.rows();
    }
    return rows;
  }

  private static void markFailed(DistributedSnapshot snapshot, Exception failure) {
    MillraceException reason =
        StatusCode.ABORTED.error(
            "The Spark job failed: %s",
            String.valueOf(failure.getMessage()).lines().findFirst().orElse(""));
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof MillraceException own) {
        reason = own;
        break;
      }
    }
    try {
      snapshot.markFailed(reason);
    } catch (MillraceException unwritten) {
      failure.addSuppressed(unwritten);
    }
  }
}
