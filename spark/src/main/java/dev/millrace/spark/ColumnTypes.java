package dev.millrace.spark;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.TensorSpec;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;

/** Translates between the types of columns, and the dtypes and shapes of one row's tensors. */
final class ColumnTypes {
  private static final int UINT64_DIGITS = 20;
  private static final int INT64_DIGITS = 18;

  private ColumnTypes() {}

  /** Returns the type of an output's column. If its rank is unknown, that is a flat array. */
  static DataType of(TensorSpec output, boolean binaryStrings) {
    RowValue.requireSupported(output);
    DataType type =
        switch (output.dtype()) {
          case STRING -> binaryStrings ? DataTypes.BinaryType : DataTypes.StringType;
          case BOOL -> DataTypes.BooleanType;
          case INT8 -> DataTypes.ByteType;
          case UINT8, INT16 -> DataTypes.ShortType;
          case UINT16, INT32 -> DataTypes.IntegerType;
          case UINT32, INT64 -> DataTypes.LongType;
          case UINT64 -> DataTypes.createDecimalType(UINT64_DIGITS, 0);
          case FLOAT64 -> DataTypes.DoubleType;
          default -> DataTypes.FloatType;
        };
    int depth = output.shape().hasRank() ? output.shape().rank() : 1;
    for (int i = 0; i < depth; i++) {
      type = DataTypes.createArrayType(type, false);
    }
    return type;
  }

  /** Returns what a column holds in each row. Only a vector may state its length. */
  static TensorSpec specOf(StructField field) {
    if (isVector(field.dataType())) {
      return TensorSpec.of(
          field.name(), DType.FLOAT64, AttributeGroup.fromStructField(field).size());
    }
    DataType type = field.dataType();
    int rank = 0;
    for (; type instanceof ArrayType array; rank++) {
      type = array.elementType();
    }
    DType dtype =
        switch (type) {
          case StringType _, BinaryType _ -> DType.STRING;
          case BooleanType _ -> DType.BOOL;
          case ByteType _ -> DType.INT8;
          case ShortType _ -> DType.INT16;
          case IntegerType _ -> DType.INT32;
          case LongType _ -> DType.INT64;
          case FloatType _ -> DType.FLOAT32;
          case DecimalType exact when exact.scale() == 0 && exact.precision() <= INT64_DIGITS ->
              DType.INT64;
          case DoubleType _, DecimalType _ -> DType.FLOAT64;
          case DataType other when isVector(other) -> DType.FLOAT64;
          default ->
              throw invalid(
                  "Column '%s' is %s, which no tensor can hold. Turn it into numbers, booleans, strings or arrays of those, or drop it.",
                  field.name(), field.dataType().simpleString());
        };
    return new TensorSpec(field.name(), dtype, Shape.ofRank(isVector(type) ? rank + 1 : rank));
  }

  private static boolean isVector(DataType type) {
    return type.equals(SQLDataTypes.VectorType());
  }
}
