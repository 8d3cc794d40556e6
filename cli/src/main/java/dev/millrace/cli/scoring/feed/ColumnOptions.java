package dev.millrace.cli.scoring.feed;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the command line says about columns.
 *
 * @param kept the columns that are copied to the output
 * @param chosen the columns of some inputs or features
 * @param fills the value for the blank cells of some columns
 * @param decimal the decimal mark, if it is named
 * @param checksEncoding whether a replacement character in text is taken for a wrong encoding
 */
public record ColumnOptions(
    List<String> kept,
    Map<String, List<String>> chosen,
    Map<String, String> fills,
    @Nullable Character decimal,
    boolean checksEncoding,
    FileSettings files) {}
