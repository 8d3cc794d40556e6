package dev.millrace.spark;

import dev.millrace.host.HostTensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.rows.RowLayout;
import dev.millrace.rows.RowScorer;
import dev.millrace.rows.RowValue;
import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Scores the rows of one partition, as Spark asks for them.
 *
 * @param batchSize null unless the user has set it
 * @param policy a value of {@link SavedModelTransformer#handleInvalid}
 * @param badRows counts the rows that were skipped or kept without outputs
 */
record PartitionScorer(
    ExecutorModel model,
    ColumnPlan plan,
    @Nullable Integer batchSize,
    String policy,
    LongAccumulator badRows)
    implements MapPartitionsFunction<Row, Row> {

  /** The signatures whose note this JVM has logged, so that not every task repeats it. */
  private static final Set<ModelFunction> NOTED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  @Override
  public Iterator<Row> call(Iterator<Row> rows) {
    return rows.hasNext() ? score(model.get().signature(plan.signature()), rows) : rows;
  }

  Iterator<Row> score(ModelFunction function, Iterator<Row> rows) {
    RowLayout layout =
        ColumnPlanner.layout(
            function.inputs(), function.outputs(), plan.inputs()::containsKey, plan.outputs());
    var task = new Task(function, layout);
    var entries = CollectionConverters.asJava(CollectionConverters.asScala(rows).map(task::enter));
    var scored = new RowScorer(function, layout, Map.of(), batchSize).score(entries, task);
    return CollectionConverters.asJava(
        CollectionConverters.asScala(scored)
            .filter(result -> result.outputs() != null || policy.equals("keep"))
            .map(task::extend));
  }

  /** A row on its way through a batch. */
  private static final class Entry {
    final Row row;
    final long number;
    @Nullable String problem;

    Entry(Row row, long number) {
      this.row = row;
      this.number = number;
    }
  }

  private final class Task implements RowScorer.Source<Entry> {
    private final ModelFunction function;
    private final List<RowValue> inputs;
    private final int[][] inputColumns;
    private long count;

    Task(ModelFunction function, RowLayout layout) {
      this.function = function;
      this.inputs = layout.inputs().stream().map(input -> new RowValue(input.row())).toList();
      this.inputColumns =
          inputs.stream()
              .map(input -> columns(input).stream().mapToInt(Integer::intValue).toArray())
              .toArray(int[][]::new);
    }

    Entry enter(Row row) {
      return new Entry(row, ++count);
    }

    @Override
    public @Nullable List<HostTensor> values(Entry entry) {
      List<HostTensor> values = new ArrayList<>(inputs.size());
      try {
        for (int i = 0; i < inputColumns.length; i++) {
          values.add(ColumnValues.read(entry.row, plan.schema(), inputColumns[i], inputs.get(i)));
        }
      } catch (MillraceException e) {
        report(entry, e);
        return null;
      }
      return values;
    }

    private List<Integer> columns(RowValue input) {
      return plan.inputs().getOrDefault(input.spec().name(), List.of());
    }

    @Override
    public void refused(Entry entry, MillraceException reason) {
      String names =
          inputs.stream()
              .flatMap(input -> columns(input).stream())
              .map(column -> "'" + plan.schema().fields()[column].name() + "'")
              .collect(Collectors.joining(", "));
      report(entry, reason.at("The model refuses the values of " + names));
    }

    @Override
    public void scoredSingly(String note) {
      if (NOTED.add(function)) {
        LoggerFactory.getLogger(SavedModelTransformer.class)
            .warn("{} If you know that they do not, setBatchSize(n) merges them.", note);
      }
    }

    private void report(Entry entry, MillraceException problem) {
      if (policy.equals("error")) {
        throw problem
            .code()
            .error(
                problem,
                "Row %d of partition %d: %s To go on past such rows, set handleInvalid to 'skip', or to 'keep' with an errorCol.",
                entry.number,
                TaskContext.getPartitionId(),
                problem.getMessage());
      }
      entry.problem = problem.getMessage();
      badRows.add(1);
    }

    Row extend(RowScorer.Scored<Entry> scored) {
      StructField[] fields = plan.schema().fields();
      @Nullable Object[] cells = new Object[fields.length];
      Row row = scored.row().row;
      int given = row.size();
      for (int i = 0; i < given; i++) {
        cells[i] = row.get(i);
      }
      List<HostTensor> outputs = scored.outputs();
      for (int i = 0; outputs != null && i < outputs.size(); i++) {
        try {
          cells[given + i] = ColumnValues.of(outputs.get(i), fields[given + i].dataType());
        } catch (MillraceException e) {
          throw e.at("Output '" + plan.outputs().get(i) + "'");
        }
      }
      if (fields.length > given + plan.outputs().size()) {
        cells[fields.length - 1] = scored.row().problem;
      }
      return RowFactory.create(cells);
    }
  }
}
