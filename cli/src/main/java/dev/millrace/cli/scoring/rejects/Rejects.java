package dev.millrace.cli.scoring.rejects;

import dev.millrace.cli.scoring.table.Row;
import java.io.IOException;

/** Writes rows that get no score to a stream, which the caller closes. */
public interface Rejects {
  void write(String place, String reason, Row row) throws IOException;

  /** Hands all that is left to the stream. */
  void finish() throws IOException;
}
