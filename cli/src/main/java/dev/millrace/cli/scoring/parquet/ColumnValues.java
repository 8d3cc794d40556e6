package dev.millrace.cli.scoring.parquet;

import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.cli.scoring.parquet.ColumnType.Struct;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one column holds in the rows of a block. */
sealed interface ColumnValues {
  ColumnType type();

  @Nullable Object get(int row);

  /** See {@link ParquetCells#addPlain}. */
  @Nullable Shape addPlain(int row, RowValue input);

  /** Numbers or booleans, as {@link ChunkReader#takeBits} gives them. */
  final class Numbers implements ColumnValues {
    private final Scalar type;
    private final Scalar.Meaning meaning;
    private final long[] bits;
    private final boolean @Nullable [] nulls;

    /**
     * Takes null for {@code nulls} if there are none, which spares wide rows a cache miss a cell.
     */
    Numbers(Scalar type, long[] bits, boolean @Nullable [] nulls) {
      this.type = type;
      this.meaning = type.meaning();
      this.bits = bits;
      this.nulls = nulls;
    }

    @Override
    public ColumnType type() {
      return type;
    }

    @Override
    public @Nullable Object get(int row) {
      return isNull(row) ? null : ChunkReader.box(type.physical(), bits[row]);
    }

    @Override
    public @Nullable Shape addPlain(int row, RowValue input) {
      if (isNull(row) || input.spec().dtype() == DType.STRING) {
        return null;
      }
      switch (meaning) {
        case INTEGER, BOOLEAN -> input.addInteger(bits[row]);
        case FLOAT -> input.addReal(Float.intBitsToFloat((int) bits[row]));
        case DOUBLE -> input.addReal(Double.longBitsToDouble(bits[row]));
        default -> {
          return null;
        }
      }
      return Shape.scalar();
    }

    private boolean isNull(int row) {
      return nulls != null && nulls[row];
    }
  }

  /** Values of any type. */
  final class Boxed implements ColumnValues {
    private final ColumnType type;
    private final @Nullable Object[] values;

    Boxed(ColumnType type, @Nullable Object[] values) {
      this.type = type;
      this.values = values;
    }

    @Override
    public ColumnType type() {
      return type;
    }

    @Override
    public @Nullable Object get(int row) {
      return values[row];
    }

    @Override
    public @Nullable Shape addPlain(int row, RowValue input) {
      Object value = values[row];
      if (input.spec().dtype() == DType.STRING) {
        if (value instanceof byte[] bytes && type instanceof Scalar scalar && scalar.isString()) {
          input.addString(bytes);
          return Shape.scalar();
        }
      } else if (value instanceof List<?> parts) {
        if (type instanceof ListOf list) {
          return addNumbers(list, parts, input);
        } else if (type instanceof Struct vector && SparkVectors.isDense(parts)) {
          return addNumbers(SparkVectors.type(vector), SparkVectors.dense(parts), input);
        }
      }
      return null;
    }

    private static @Nullable Shape addNumbers(ListOf type, List<?> list, RowValue input) {
      if (!(type.element().type() instanceof Scalar scalar) || list.contains(null)) {
        return null;
      }
      switch (scalar.meaning()) {
        case INTEGER -> list.forEach(element -> input.addInteger(((Number) element).longValue()));
        case FLOAT, DOUBLE ->
            list.forEach(element -> input.addReal(((Number) element).doubleValue()));
        default -> {
          return null;
        }
      }
      return Shape.of(list.size());
    }
  }
}
