package dev.millrace.rows;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.eager.Facades;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.Elements;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.graph.FunctionAnalyses;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Calls a function on rows, a batch at a time, and hands them back in order with their outputs.
 *
 * <p>No row is padded, which could change its result: a batch ends where the next row's values have
 * other shapes, or where an input without a batch dimension gets another value.
 *
 * @param constants the inputs that are the same for all rows, as the function takes them
 * @param batchSize the most rows in a call, if the user chose it and so vouches that they do not
 *     affect each other. Without it, rows share a call only where the graph proves that.
 */
public record RowScorer(
    ModelFunction function,
    RowLayout layout,
    Map<String, Tensor> constants,
    @Nullable Integer batchSize) {
  public static final int DEFAULT_BATCH_SIZE = 256;

  /** A batch also ends with the row that takes its inputs past this, so that images fit. */
  private static final long MAX_BATCH_BYTES = 4 << 20;

  /** Reads rows of some kind. */
  public interface Source<R> {
    /** Returns a value for each of the layout's inputs, or null if the row is not to be scored. */
    @Nullable List<HostTensor> values(R row);

    /** Learns that the model refuses a row. Unless this throws, the row is left without outputs. */
    void refused(R row, MillraceException reason);

    /** Is given a sentence for the user, once, if rows are scored one by one for lack of proof. */
    void scoredSingly(String note);
  }

  /** A row with a value for each of the layout's outputs, or with null if it was not scored. */
  public record Scored<R>(R row, @Nullable List<HostTensor> outputs) {}

  private record Pending<R>(R row, @Nullable List<HostTensor> values) {}

  /** Reads at most one row beyond the batch whose results are being asked for. */
  public <R> Iterator<Scored<R>> score(Iterator<R> rows, Source<R> source) {
    return new Batches<>(rows, source);
  }

  private final class Batches<R> implements Iterator<Scored<R>> {
    private final Iterator<R> rows;
    private final Source<R> source;
    private final Queue<Scored<R>> ready = new ArrayDeque<>();
    private @Nullable Pending<R> held;
    private final Set<String> shared = sharedInputs();
    private final Set<String> outputs = outputNames();
    private int limit = mostRows();
    private boolean hasNoted;

    Batches(Iterator<R> rows, Source<R> source) {
      this.rows = rows;
      this.source = source;
    }

    @Override
    public boolean hasNext() {
      return !ready.isEmpty() || held != null || rows.hasNext();
    }

    @Override
    public Scored<R> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      if (ready.isEmpty()) {
        score(gather());
      }
      return ready.remove();
    }

    private List<Pending<R>> gather() {
      List<Pending<R>> batch = new ArrayList<>();
      List<HostTensor> first = null;
      for (long bytes = 0; batch.size() < limit && hasNext(); ) {
        Pending<R> next = held != null ? held : read();
        held = null;
        if (next.values != null) {
          boolean full = bytes > MAX_BATCH_BYTES && layout.rowsPerCall() == RowLayout.ANY;
          if (first != null && (full || !shareACall(first, next.values))) {
            held = next;
            break;
          }
          first = next.values;
          bytes += bytes(next.values);
        }
        batch.add(next);
      }
      return batch;
    }

    private Pending<R> read() {
      R row = rows.next();
      return new Pending<>(row, source.values(row));
    }

    /**
     * Halves a batch that the model refuses, until the rows that are to blame stand alone. One that
     * does not fit the heap is halved too, and so are those after it.
     */
    private void score(List<Pending<R>> batch) {
      List<List<HostTensor>> values = new ArrayList<>(batch.size());
      for (Pending<R> pending : batch) {
        if (pending.values != null) {
          values.add(pending.values);
        }
      }
      Map<String, Tensor> results;
      try {
        results = values.isEmpty() ? Map.of() : callIfSafe(values);
      } catch (MillraceException e) {
        if (e.code() == StatusCode.RESOURCE_EXHAUSTED
            && layout.rowsPerCall() == RowLayout.ANY
            && values.size() > 1) {
          limit = Math.min(limit, Math.ceilDiv(values.size(), 2));
        } else if (e.code() != StatusCode.INVALID_ARGUMENT && e.code() != StatusCode.OUT_OF_RANGE) {
          throw e;
        }
        if (batch.size() == 1) {
          source.refused(batch.getFirst().row, e);
          ready.add(new Scored<>(batch.getFirst().row, null));
        } else {
          score(batch.subList(0, batch.size() / 2));
          score(batch.subList(batch.size() / 2, batch.size()));
        }
        return;
      }
      if (results == null) {
        batch.forEach(pending -> score(List.of(pending)));
        return;
      }
      Iterator<List<HostTensor>> parts = divide(results, values.size()).iterator();
      for (Pending<R> pending : batch) {
        ready.add(new Scored<>(pending.row, pending.values == null ? null : parts.next()));
      }
    }

    /** Returns null, without a call, if the rows might get other outputs than each would alone. */
    private @Nullable Map<String, Tensor> callIfSafe(List<List<HostTensor>> values) {
      Map<String, Tensor> arguments = stack(values);
      Optional<String> doubt =
          values.size() == 1 || batchSize != null
              ? Optional.empty()
              : ((FunctionAnalyses) Facades.unwrap(function))
                  .batchability()
                  .whyRowsMayMix(arguments, shared, outputs);
      if (doubt.isEmpty()) {
        return function.call(arguments);
      }
      if (!hasNoted) {
        hasNoted = true;
        source.scoredSingly(
            "Each row gets a call of its own, which is slower, because rows might affect each"
                + " other's scores: "
                + doubt.get());
      }
      return null;
    }
  }

  private int mostRows() {
    int fixed = layout.rowsPerCall();
    if (batchSize == null) {
      return fixed == RowLayout.ANY ? DEFAULT_BATCH_SIZE : fixed;
    }
    return fixed == RowLayout.ANY ? batchSize : Math.min(batchSize, fixed);
  }

  /** Returns the inputs of which a call has one value for all its rows. */
  private Set<String> sharedInputs() {
    Set<String> names = new HashSet<>(constants.keySet());
    for (RowLayout.Port input : layout.inputs()) {
      if (!input.batched()) {
        names.add(input.row().name());
      }
    }
    return names;
  }

  private Set<String> outputNames() {
    return Set.copyOf(layout.outputs().stream().map(output -> output.row().name()).toList());
  }

  private boolean shareACall(List<HostTensor> one, List<HostTensor> other) {
    for (int i = 0; i < one.size(); i++) {
      if (layout.inputs().get(i).batched()
          ? !one.get(i).shape().equals(other.get(i).shape())
          : !one.get(i).contentEquals(other.get(i))) {
        return false;
      }
    }
    return true;
  }

  private static long bytes(List<HostTensor> values) {
    long bytes = 0;
    for (HostTensor value : values) {
      bytes += (long) value.size() * value.dtype().byteSize();
      for (int i = 0; value.dtype() == DType.STRING && i < value.size(); i++) {
        bytes += value.strings()[i].length;
      }
    }
    return bytes;
  }

  /** A fixed batch size is made up with copies of the last row. */
  private Map<String, Tensor> stack(List<List<HostTensor>> rows) {
    int count = Math.max(rows.size(), layout.rowsPerCall());
    Map<String, Tensor> arguments = new HashMap<>(constants);
    for (int i = 0; i < layout.inputs().size(); i++) {
      RowLayout.Port input = layout.inputs().get(i);
      HostTensor value = rows.getFirst().get(i);
      if (input.batched()) {
        int size = value.size();
        value = HostTensor.zeros(value.dtype(), Shape.of(count).concat(value.shape()));
        for (int row = 0; row < count; row++) {
          Object elements = rows.get(Math.min(row, rows.size() - 1)).get(i).array();
          System.arraycopy(elements, 0, value.array(), row * size, size);
        }
      }
      arguments.put(input.row().name(), Bridge.tensor(value));
    }
    return arguments;
  }

  private List<List<HostTensor>> divide(Map<String, Tensor> results, int count) {
    List<List<HostTensor>> rows = new ArrayList<>(count);
    if (count == 0) {
      return rows;
    }
    while (rows.size() < count) {
      rows.add(new ArrayList<>(layout.outputs().size()));
    }
    int called = Math.max(count, layout.rowsPerCall());
    for (RowLayout.Port output : layout.outputs()) {
      HostTensor all = Bridge.host(Objects.requireNonNull(results.get(output.row().name())));
      if (!output.batched()) {
        rows.getFirst().add(all);
        continue;
      }
      require(
          all.rank() > 0 && all.dim(0) == called,
          "Output '%s' has shape %s for a batch of %d, so it cannot be divided among the rows. Its first dimension must be the batch.",
          output.row().name(),
          all.shape(),
          called);
      Shape shape = all.shape().slice(1, all.rank());
      for (int row = 0; row < count; row++) {
        rows.get(row).add(Elements.row(all, shape, row));
      }
    }
    return rows;
  }
}
