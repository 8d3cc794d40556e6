package dev.millrace.cli.scoring.keyed;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.SerializerProvider;
import dev.millrace.cli.json.TensorWriter;
import dev.millrace.cli.json.TensorWriter.Decimals;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.host.HostTensor;
import java.io.IOException;
import java.io.Writer;
import java.util.List;

/** Writes JSON Lines: an object for each row, with outputs as nested lists. */
public final class JsonScores implements RowWriter {
  private final JsonGenerator json;
  private final SerializerProvider serializers = JsonRows.MAPPER.getSerializerProviderInstance();
  private final List<String> names;

  /** Takes the names of the kept columns, followed by those of the outputs. */
  public JsonScores(Writer out, List<String> names) throws IOException {
    this.json = JsonRows.MAPPER.createGenerator(out).setRootValueSeparator(null);
    this.names = names;
  }

  @Override
  public void write(List<Cell> kept, List<HostTensor> outputs) throws IOException {
    json.writeStartObject();
    for (int i = 0; i < names.size(); i++) {
      Cell cell = i < kept.size() ? kept.get(i) : new Cell.Values(outputs.get(i - kept.size()));
      json.writeFieldName(names.get(i));
      if (cell instanceof Cell.Values(HostTensor tensor)) {
        new TensorWriter(json, tensor, Decimals.SHORTEST).write();
      } else {
        JsonCells.of(cell).serialize(json, serializers);
      }
    }
    json.writeEndObject();
    json.writeRaw('\n');
  }

  @Override
  public void finish() throws IOException {
    json.flush();
  }
}
