package dev.millrace.cli.scoring.feed;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.csv.CsvCells;
import dev.millrace.cli.scoring.csv.TextCells;
import dev.millrace.cli.scoring.keyed.JsonRows;
import dev.millrace.cli.scoring.parquet.ParquetCells;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Turns some cells of each row into the value of one input. */
final class Feed implements ValueSource {
  /** From here on, a spreadsheet shows and saves an integer as 1.23457E+11. */
  private static final int SHORTENED_DIGITS = 12;

  private final RowValue value;
  private final DType dtype;
  private final boolean floating;
  private final int[] columns;
  private final Shape width;
  private final Columns table;
  private final Function<Row, String> place;
  private final boolean checksEncoding;
  private final Numerals fileNumerals;

  /** The command line spells its numbers its own way. */
  private final Numerals fillNumerals;

  private Numerals numerals;

  /**
   * @param input the input, with the shape of one row's value
   * @param checksEncoding whether a replacement character in text is taken for a wrong encoding
   */
  Feed(
      TensorSpec input,
      List<Integer> columns,
      Columns table,
      Function<Row, String> place,
      boolean checksEncoding,
      Numerals fillNumerals) {
    this.value = new RowValue(input);
    this.dtype = input.dtype();
    this.floating = dtype.isFloating();
    this.columns = columns.stream().mapToInt(Integer::intValue).toArray();
    this.width = Shape.of(columns.size());
    this.table = table;
    this.fileNumerals = table.reader().numerals();
    this.fillNumerals = fillNumerals;
    this.numerals = fileNumerals;
    this.place = place;
    this.checksEncoding = checksEncoding;
    for (Row row : dtype == DType.STRING ? List.<Row>of() : table.reader().preview()) {
      for (int column : columns) {
        if (row.flaw() == null && table.cell(row, column) instanceof Cell.Text(String text)) {
          numerals.learn(text);
        }
      }
    }
    columns.forEach(this::checkFill);
  }

  private void checkFill(int column) {
    Cell.Text fill = table.fillOf(column);
    if (fill == null) {
      return;
    }
    try {
      value.clear();
      Shape shape = addFill(fill);
      if (columns.length == 1) {
        var _ = value.take(shape);
      } else {
        requireOne(shape);
      }
    } catch (MillraceException e) {
      throw e.at("--fill for " + table.label(column));
    }
  }

  /** Throws if a cell has bytes that were not text in the file's encoding. */
  static void requireDecoded(Cell cell) {
    if (cell instanceof Cell.Text(String text) && text.indexOf('\uFFFD') >= 0) {
      throw invalid(
          "%s has bytes that are not text. Retype it, or name the original file's encoding, as in --encoding windows-1252.",
          quoted(text));
    }
  }

  /** Throws if an escape in JSON gives half of a surrogate pair, which UTF-8 cannot hold. */
  static void requireWholeCharacters(JsonNode node) {
    if (node.isTextual()) {
      require(
          node.textValue().codePoints().noneMatch(c -> Character.getType(c) == Character.SURROGATE),
          "Its text has half of a character, as when an emoji is cut in two. Remove the lone \\ud escape.");
    } else if (node.isContainerNode()) {
      node.forEach(Feed::requireWholeCharacters);
    }
  }

  @Override
  public boolean isAbsent(Row row) {
    for (int column : columns) {
      if (table.fillOf(column) != null
          || !Columns.isBlank(table.cell(row, column), dtype == DType.STRING)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public HostTensor read(Row row) {
    value.clear();
    int column = columns[0];
    try {
      if (columns.length == 1) {
        return value.take(add(row, column));
      }
      for (int i = 0; i < columns.length; i++) {
        column = columns[i];
        requireOne(add(row, column));
      }
      return value.take(width);
    } catch (MillraceException e) {
      throw e.at(place.apply(row) + ", " + table.label(column));
    }
  }

  private void requireOne(Shape shape) {
    if (shape.elementCount() != 1) {
      throw invalid(
          "It has %s, but as one of several columns for input '%s' it must have one. Choose the columns with --column.",
          RowValue.describe(shape), value.spec().name());
    }
  }

  /** Adds a cell's elements, and returns their shape. */
  private Shape add(Row row, int column) {
    if (row.cells() instanceof ParquetCells cells && column < cells.size()) {
      Shape plain = cells.addPlain(column, value);
      if (plain != null) {
        return plain;
      }
    }
    if (row.cells() instanceof TextCells cells && addPlainNumber(cells.text(), column)) {
      return Shape.scalar();
    }
    Cell cell = table.cell(row, column);
    Cell.Text fill = table.standIn(column, cell);
    return fill == null ? add(cell) : addFill(fill);
  }

  private Shape addFill(Cell.Text fill) {
    numerals = fillNumerals;
    try {
      return add(fill);
    } finally {
      numerals = fileNumerals;
    }
  }

  /** Adds a cell if it is a number that needs no respelling, as nearly all are. */
  private boolean addPlainNumber(CsvCells cells, int column) {
    if (dtype == DType.STRING || column >= cells.size()) {
      return false;
    }
    if (floating) {
      double real = cells.shortDecimal(column, numerals.point());
      if (Double.isNaN(real)) {
        return false;
      }
      value.addReal(real);
    } else {
      long integer = cells.shortInteger(column);
      if (integer == NumberSyntax.NO_INTEGER) {
        return false;
      }
      value.addInteger(integer);
    }
    return true;
  }

  private Shape add(Cell cell) {
    if (checksEncoding) {
      requireDecoded(cell);
    }
    return switch (cell) {
      case Cell.Text(String text) -> isList(text) ? add(list(text)) : add(text);
      case Cell.Json(JsonNode node) -> add(node);
      case Cell.Values(HostTensor tensor) -> add(tensor);
      case Cell.Missing _ -> throw missing();
    };
  }

  private MillraceException missing() {
    return invalid(
        "The value for input '%s' is missing%s.",
        value.spec().name(), dtype == DType.STRING ? " (empty text is \"\")" : "");
  }

  /** Text for an input that takes one string is that string, whatever it starts with. */
  private boolean isList(String text) {
    Shape shape = value.spec().shape();
    return text.startsWith("[")
        && (dtype != DType.STRING
            || (columns.length == 1 && shape.hasRank() && shape.elementCount() != 1));
  }

  private static JsonNode list(String text) {
    try {
      return JsonRows.MAPPER.reader(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readTree(text);
    } catch (JsonProcessingException _) {
      throw invalid("%s is not a JSON list, such as [1, 2, 3].", quoted(text));
    }
  }

  private Shape add(String text) {
    if (dtype == DType.STRING) {
      value.addString(text.getBytes(UTF_8));
      return Shape.scalar();
    }
    String number = numerals.respell(text);
    if (number == null) {
      addWord(text);
    } else if (floating) {
      double real = Double.parseDouble(number);
      if (Double.isInfinite(real)) {
        throw value.cannotHold(quoted(text));
      }
      value.addReal(real);
    } else {
      value.addDecimal(exact(number));
    }
    return Shape.scalar();
  }

  private BigDecimal exact(String number) {
    BigDecimal exact;
    try {
      exact = new BigDecimal(number);
    } catch (NumberFormatException _) {
      throw value.cannotHold(quoted(number));
    }
    if (exact.scale() < 0 && (long) exact.precision() - exact.scale() >= SHORTENED_DIGITS) {
      throw invalid(
          "%s may have lost its last digits in a spreadsheet. Write the integer in full.",
          quoted(number));
    }
    return exact;
  }

  private void addWord(String text) {
    switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "" -> throw missing();
      case "true" -> value.addBoolean(true);
      case "false" -> value.addBoolean(false);
      case "nan", "-nan" -> value.addReal(Double.NaN);
      case "inf", "+inf", "infinity", "+infinity" -> value.addReal(Double.POSITIVE_INFINITY);
      case "-inf", "-infinity" -> value.addReal(Double.NEGATIVE_INFINITY);
      default ->
          throw invalid(
              "%s is not %s, which input '%s' needs.",
              quoted(text),
              dtype == DType.BOOL ? "true or false" : "a number",
              value.spec().name());
    }
  }

  private Shape add(JsonNode node) {
    if (node.isArray()) {
      Shape first = Shape.scalar();
      for (int i = 0; i < node.size(); i++) {
        Shape next = add(node.get(i));
        require(i == 0 || next.equals(first), "Its lists differ in shape: %s and %s.", first, next);
        first = next;
      }
      return Shape.of(node.size()).concat(first);
    }
    if (node.isTextual() || (node.isIntegralNumber() && dtype == DType.STRING)) {
      requireWholeCharacters(node);
      return add(node.asText());
    } else if (node.isIntegralNumber()) {
      value.addDecimal(node.decimalValue());
    } else if (node.isNumber()) {
      value.addReal(node.doubleValue());
    } else if (node.isBoolean()) {
      value.addBoolean(node.booleanValue());
    } else if (JsonCells.isBase64(node)) {
      value.addString(JsonCells.bytes(node));
    } else {
      throw node.isNull() ? missing() : value.cannotHold("an object");
    }
    return Shape.scalar();
  }

  private Shape add(HostTensor feature) {
    for (int i = 0; i < feature.size(); i++) {
      switch (feature.dtype()) {
        case FLOAT32 -> value.addReal(feature.floats()[i]);
        case INT64 -> value.addInteger(feature.longs()[i]);
        default -> value.addString(feature.strings()[i]);
      }
    }
    return feature.shape();
  }
}
