/** Rows, cells and column names, as every format reads and writes them. */
@NullMarked
package dev.millrace.cli.scoring.table;

import org.jspecify.annotations.NullMarked;
