/** Datasets that read files: TFRecords, lines, records of a fixed length, CSV, and file names. */
@NullMarked
package dev.millrace.kernel.records;

import org.jspecify.annotations.NullMarked;
