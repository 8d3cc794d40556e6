/** Calls a model on the rows of a table, in batches: for the command line and for Spark. */
@NullMarked
package dev.millrace.rows;

import org.jspecify.annotations.NullMarked;
