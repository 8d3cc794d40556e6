package dev.millrace.spark;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.TensorSpec;
import dev.millrace.model.ModelSummary;
import dev.millrace.rows.RowLayout;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Matches a schema to a signature on the driver, so that a mistake is known before a job starts.
 */
record ColumnPlanner(ModelSummary.Entry signature, StructType schema) {
  /** Returns the layout for those inputs that have columns, and the outputs that are wanted. */
  static RowLayout layout(
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      Predicate<String> fed,
      List<String> wanted) {
    return RowLayout.of(
        inputs.stream().filter(spec -> fed.test(spec.name())).toList(),
        wanted.stream().map(name -> named(outputs, name, "output")).toList());
  }

  private static TensorSpec named(List<TensorSpec> specs, String name, String role) {
    return specs.stream()
        .filter(spec -> spec.name().equals(name))
        .findFirst()
        .orElseThrow(() -> invalid("The signature has no %s '%s'. It has: %s.", role, name, specs));
  }

  /**
   * @param errorColumn the column for a bad row's reason, or the empty string
   */
  ColumnPlan plan(
      Map<String, List<String>> chosenInputs,
      Map<String, List<String>> chosenOutputs,
      String errorColumn,
      boolean binaryStrings) {
    if (!signature.unsupportedOps().isEmpty()) {
      throw StatusCode.UNIMPLEMENTED.error(
          "Signature '%s' needs ops that are not supported: %s.",
          signature.name(), signature.unsupportedOps());
    }
    Map<String, List<Integer>> inputs = inputColumns(chosenInputs);
    List<String> outputs = new ArrayList<>();
    List<String> names = new ArrayList<>();
    chosenOutputs.forEach((output, columns) -> {
      columns.forEach(_ -> outputs.add(output));
      names.addAll(columns);
    });
    if (chosenOutputs.isEmpty()) {
      signature.outputs().forEach(spec -> outputs.add(spec.name()));
      names.addAll(outputs);
    }
    RowLayout layout =
        layout(signature.inputs(), signature.outputs(), inputs::containsKey, outputs);
    for (RowLayout.Port input : layout.inputs()) {
      check(input.row(), inputs.getOrDefault(input.row().name(), List.of()));
    }
    StructType result = schema;
    for (int i = 0; i < names.size(); i++) {
      TensorSpec output = layout.outputs().get(i).row();
      result = append(result, names.get(i), ColumnTypes.of(output, binaryStrings));
    }
    if (!errorColumn.isEmpty()) {
      result = append(result, errorColumn, DataTypes.StringType);
    }
    return new ColumnPlan(signature.name(), inputs, outputs, result);
  }

  private Map<String, List<Integer>> inputColumns(Map<String, List<String>> chosen) {
    Map<String, List<Integer>> inputs = new HashMap<>();
    chosen.forEach((input, columns) ->
        inputs.put(
            named(signature.inputs(), input, "input").name(),
            columns.stream().map(column -> column(column, input)).toList()));
    for (TensorSpec spec : signature.inputs()) {
      String name = spec.name();
      boolean defaulted = signature.optionalInputs().contains(name) && find(name).isEmpty();
      if (!inputs.containsKey(name) && !defaulted) {
        inputs.put(name, List.of(column(name, name)));
      }
    }
    require(!inputs.isEmpty(), "No column fills an input of signature '%s'.", signature.name());
    return inputs;
  }

  private int column(String name, String input) {
    List<Integer> found = find(name);
    require(
        found.size() == 1,
        "There is %s column '%s' for input '%s'. Choose among %s with setInput.",
        found.isEmpty() ? "no" : "more than one",
        name,
        input,
        Arrays.toString(schema.fieldNames()));
    return found.getFirst();
  }

  /** As elsewhere in Spark, case does not matter, unless it has to. */
  private List<Integer> find(String name) {
    List<Integer> exact = positions(name::equals);
    return exact.isEmpty() ? positions(name::equalsIgnoreCase) : exact;
  }

  private List<Integer> positions(Predicate<String> test) {
    String[] names = schema.fieldNames();
    return IntStream.range(0, names.length).filter(i -> test.test(names[i])).boxed().toList();
  }

  private void check(TensorSpec input, List<Integer> columns) {
    RowValue.requireSupported(input);
    boolean flat = true;
    for (int column : columns) {
      StructField field = schema.fields()[column];
      TensorSpec held = ColumnTypes.specOf(field);
      require(
          (held.dtype() == DType.STRING) == (input.dtype() == DType.STRING),
          "Column '%s' is %s, but input '%s' is %s. Cast it first.",
          field.name(),
          field.dataType().simpleString(),
          input.name(),
          input.dtype());
      flat &= held.shape().rank() == 0;
      require(
          flat || columns.size() == 1,
          "Column '%s' holds lists, so it cannot be one of several for input '%s'.",
          field.name(),
          input.name());
    }
    require(
        !flat || !input.shape().isKnown() || input.shape().elementCount() == columns.size(),
        "Input '%s' takes %s for each row, but its columns hold %d. Choose them with setInput.",
        input.name(),
        RowValue.describe(input.shape()),
        columns.size());
  }

  private static StructType append(StructType schema, String name, DataType type) {
    require(
        Arrays.stream(schema.fieldNames()).noneMatch(name::equalsIgnoreCase),
        "There is a column '%s' already. Give the new one another name, as with setOutput.",
        name);
    return schema.add(name, type);
  }
}
