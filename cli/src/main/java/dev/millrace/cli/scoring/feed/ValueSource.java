package dev.millrace.cli.scoring.feed;

import dev.millrace.cli.scoring.table.Row;
import dev.millrace.host.HostTensor;

/** Gives each row's value for one input, or for one feature of an example. */
interface ValueSource {
  /** Throws with the row's place in front of the reason. */
  HostTensor read(Row row);

  /** Tells whether the row has nothing but blank cells for it, none of which is filled. */
  boolean isAbsent(Row row);
}
