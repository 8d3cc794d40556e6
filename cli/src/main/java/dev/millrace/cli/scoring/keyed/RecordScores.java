package dev.millrace.cli.scoring.keyed;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.Example;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.format.record.RecordWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;

/** Writes a TFRecord file with a {@code tf.train.Example} for each row. */
public final class RecordScores implements RowWriter {
  private final RecordWriter records;
  private final List<String> names;

  /** Takes the names of the kept columns, followed by those of the outputs. */
  public RecordScores(OutputStream out, List<String> names) {
    this.records = new RecordWriter(out);
    this.names = names;
  }

  @Override
  public void write(List<Cell> kept, List<HostTensor> outputs) throws IOException {
    Example example = Example.empty();
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      example =
          switch (i < kept.size() ? kept.get(i) : new Cell.Values(outputs.get(i - kept.size()))) {
            case Cell.Text(String text) -> example.with(name, text);
            case Cell.Json(JsonNode node) -> with(example, name, node);
            case Cell.Values(HostTensor tensor) -> with(example, name, tensor);
            case Cell.Missing _ -> example;
          };
    }
    records.write(example.toByteArray());
  }

  private static Example with(Example example, String name, HostTensor tensor) {
    if (tensor.dtype() == DType.STRING) {
      return example.with(name, Arrays.copyOf(tensor.strings(), tensor.size()));
    }
    return tensor.dtype().isFloating()
        ? example.with(name, tensor.toFloats())
        : example.with(name, tensor.toLongs());
  }

  /** A value that no kind of feature can hold is kept as its JSON text. */
  private static Example with(Example example, String name, JsonNode node) {
    List<JsonNode> items = node.isArray() ? node.valueStream().toList() : List.of(node);
    if (items.stream().allMatch(item -> item.isInt() || item.isLong() || item.isBoolean())) {
      return example.with(name, items.stream().mapToLong(JsonNode::asLong).toArray());
    }
    if (items.stream().allMatch(item -> item.isInt() || item.isFloatingPointNumber())) {
      float[] floats = new float[items.size()];
      for (int i = 0; i < floats.length; i++) {
        floats[i] = items.get(i).floatValue();
      }
      return example.with(name, floats);
    }
    if (items.stream().allMatch(JsonNode::isTextual)) {
      return example.with(name, items.stream().map(JsonNode::textValue).toArray(String[]::new));
    }
    return JsonCells.isBase64(node)
        ? example.with(name, JsonCells.bytes(node))
        : example.with(name, node.toString());
  }

  @Override
  public void finish() {}
}
