package dev.millrace.spark;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.host.HostTensor;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.Seq;
import scala.collection.immutable.ArraySeq;

/** Translates between the values in a row, and tensors. */
final class ColumnValues {
  private ColumnValues() {}

  /**
   * Returns one column as a tensor, or several with a single value each as a vector.
   *
   * @throws MillraceException that names the column, if a value is null or does not fit
   */
  static HostTensor read(Row row, StructType schema, List<Integer> columns, RowValue value) {
    value.clear();
    int column = columns.getFirst();
    try {
      Shape shape = Shape.scalar();
      for (int i = 0; i < columns.size(); i++) {
        column = columns.get(i);
        require(!row.isNullAt(column), "It is null.");
        shape = add(row.get(column), value);
      }
      return value.take(columns.size() == 1 ? shape : Shape.of(columns.size()));
    } catch (MillraceException e) {
      throw e.at("Column '" + schema.fields()[column].name() + "'");
    }
  }

  private static Shape add(@Nullable Object cell, RowValue value) {
    switch (cell) {
      case null -> throw invalid("It has a null element.");
      case Float real -> value.addReal(real);
      case Double real -> value.addReal(real);
      case BigDecimal exact -> value.addDecimal(exact);
      case Number integer -> value.addInteger(integer.longValue());
      case Boolean truth -> value.addBoolean(truth);
      case String text -> value.addString(text.getBytes(UTF_8));
      case byte[] bytes -> value.addString(bytes);
      case Vector vector -> {
        for (double element : vector.toArray()) {
          value.addReal(element);
        }
        return Shape.of(vector.size());
      }
      default -> {
        return addAll((Seq<?>) cell, value);
      }
    }
    return Shape.scalar();
  }

  private static Shape addAll(Seq<?> items, RowValue value) {
    Shape first = null;
    for (Iterator<?> rest = items.iterator(); rest.hasNext(); ) {
      Shape next = add(rest.next(), value);
      if (first != null && !next.equals(first)) {
        throw invalid("Its arrays differ in shape: %s and %s.", first, next);
      }
      first = next;
    }
    return Shape.of(items.size()).concat(first == null ? Shape.scalar() : first);
  }

  /** Returns a tensor as a value of the type that {@link ColumnTypes#of} gave its output. */
  static Object of(HostTensor tensor, DataType type) {
    int depth = 0;
    DataType element = type;
    for (; element instanceof ArrayType array; depth++) {
      element = array.elementType();
    }
    require(
        depth == tensor.rank() || depth == 1,
        "It has shape %s, although the signature declares %d dimensions for a row.",
        tensor.shape(),
        depth);
    int[] dims = depth == 1 ? new int[] {tensor.size()} : tensor.shape().dims();
    return nest(Arrays.asList(elements(tensor, element)), dims, 0);
  }

  private static Object nest(List<Object> elements, int[] dims, int axis) {
    if (axis == dims.length) {
      return elements.getFirst();
    }
    var parts = new Object[dims[axis]];
    int size = elements.size() / Math.max(1, parts.length);
    Arrays.setAll(parts, i -> nest(elements.subList(i * size, (i + 1) * size), dims, axis + 1));
    return ArraySeq.unsafeWrapArray(parts);
  }

  private static Object[] elements(HostTensor tensor, DataType type) {
    DType dtype = tensor.dtype();
    HostTensor wide =
        dtype.isNumeric() ? tensor.cast(dtype.isFloating() ? DType.FLOAT64 : DType.INT64) : tensor;
    var elements = new Object[tensor.size()];
    for (int i = 0; i < elements.length; i++) {
      elements[i] =
          switch (type) {
            case FloatType _ -> (float) wide.doubles()[i];
            case DoubleType _ -> wide.doubles()[i];
            case ByteType _ -> (byte) wide.longs()[i];
            case ShortType _ -> (short) wide.longs()[i];
            case IntegerType _ -> (int) wide.longs()[i];
            case LongType _ -> wide.longs()[i];
            case DecimalType _ -> new BigDecimal(Long.toUnsignedString(wide.longs()[i]));
            case StringType _ -> text(wide.strings()[i]);
            case BinaryType _ -> wide.strings()[i];
            default -> wide.booleans()[i];
          };
    }
    return elements;
  }

  private static String text(byte[] bytes) {
    var text = new String(bytes, UTF_8);
    require(
        Arrays.equals(text.getBytes(UTF_8), bytes),
        "It is not text in UTF-8. Get its bytes with setBinaryStrings(true).");
    return text;
  }
}
