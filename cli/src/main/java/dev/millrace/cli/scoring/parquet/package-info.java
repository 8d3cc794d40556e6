/**
 * Reads and writes Parquet files for {@code millrace run}.
 *
 * <p>Apache's parquet-java parses the metadata, and decodes and encodes the values. Its own file
 * reader is not used, since it needs Hadoop and native codecs, and holds a whole row group in
 * memory. This package holds one page of each column that is in use.
 */
@NullMarked
package dev.millrace.cli.scoring.parquet;

import org.jspecify.annotations.NullMarked;
