package dev.millrace.cli.scoring.table;

import dev.millrace.host.HostTensor;
import java.io.IOException;
import java.util.List;

/** Writes scored rows to a stream, which the caller closes. */
public interface RowWriter {
  void write(List<Cell> kept, List<HostTensor> outputs) throws IOException;

  /** Hands all that is left to the stream. */
  void finish() throws IOException;
}
