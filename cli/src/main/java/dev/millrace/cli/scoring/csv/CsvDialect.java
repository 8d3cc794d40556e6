package dev.millrace.cli.scoring.csv;

import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/**
 * What the user has said about a CSV file. The reader works out what is null.
 *
 * @param verbatim whether a file of rejects was written with no apostrophes before formulas
 */
public record CsvDialect(
    @Nullable Character separator,
    @Nullable Character decimal,
    @Nullable Integer headerRow,
    boolean noHeader,
    @Nullable Charset encoding,
    boolean verbatim) {}
