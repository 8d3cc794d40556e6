/** Reads and writes rows whose cells carry their names: JSON Lines and TFRecord. */
@NullMarked
package dev.millrace.cli.scoring.keyed;

import org.jspecify.annotations.NullMarked;
