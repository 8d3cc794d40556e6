package dev.millrace.cli.scoring.table;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.host.HostTensor;

/** What one column of a row holds, in the form in which it came. */
public sealed interface Cell {
  Cell MISSING = new Missing();

  /** A key or feature that the row lacks, or JSON's null. */
  record Missing() implements Cell {}

  /** A cell of a CSV file, whose type only the input that takes it decides. */
  record Text(String text) implements Cell {}

  record Json(JsonNode node) implements Cell {}

  /** A feature of a {@code tf.train.Example}, or an output of the model. */
  record Values(HostTensor tensor) implements Cell {}
}
