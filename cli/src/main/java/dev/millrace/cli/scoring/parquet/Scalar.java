package dev.millrace.cli.scoring.parquet;

import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.IntType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.NullType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.StringType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.Type;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * A type that one column chunk stores.
 *
 * @param element the file's description of it, without a name or a repetition
 * @param scale the decimal places of a decimal, or of the seconds of a time
 */
record Scalar(SchemaElement element, Meaning meaning, int scale) implements ColumnType {
  /** What the stored numbers or bytes stand for. */
  enum Meaning {
    NULL,
    BOOLEAN,
    INTEGER,
    UNSIGNED,
    FLOAT,
    DOUBLE,
    FLOAT16,
    DECIMAL,
    TEXT,
    BYTES,
    UUID,
    DATE,
    TIME,
    INSTANT,
    LOCAL_TIMESTAMP,
    INT96
  }

  /** The type of a column that has nothing but nulls. */
  static final Scalar NULL =
      new Scalar(
          plain(Type.INT32).setLogicalType(LogicalType.UNKNOWN(new NullType())), Meaning.NULL, 0);

  static final Scalar BOOLEAN = of(plain(Type.BOOLEAN));
  static final Scalar INT32 = of(plain(Type.INT32));
  static final Scalar INT64 = of(plain(Type.INT64));
  static final Scalar FLOAT = of(plain(Type.FLOAT));
  static final Scalar DOUBLE = of(plain(Type.DOUBLE));
  static final Scalar BYTES = of(plain(Type.BYTE_ARRAY));
  static final Scalar DATE = of(plain(Type.INT32).setConverted_type(ConvertedType.DATE));
  static final Scalar TEXT =
      of(
          plain(Type.BYTE_ARRAY)
              .setConverted_type(ConvertedType.UTF8)
              .setLogicalType(LogicalType.STRING(new StringType())));

  private static SchemaElement plain(Type type) {
    return new SchemaElement("").setType(type);
  }

  static Scalar integer(int bits, boolean signed) {
    return of(
        plain(bits > Integer.SIZE ? Type.INT64 : Type.INT32)
            .setConverted_type(ConvertedType.valueOf((signed ? "INT_" : "UINT_") + bits))
            .setLogicalType(LogicalType.INTEGER(new IntType((byte) bits, signed))));
  }

  static Scalar of(SchemaElement stored) {
    SchemaElement element = stored.deepCopy().setName("");
    element.unsetRepetition_type();
    element.unsetField_id();
    element.unsetNum_children();
    LogicalType logical = element.getLogicalType();
    if (logical == null || !isKnown(logical)) {
      element.unsetLogicalType();
      return ofConverted(element);
    }
    return switch (logical.getSetField()) {
      case UNKNOWN -> NULL;
      case STRING, ENUM, JSON -> new Scalar(element, Meaning.TEXT, 0);
      case DECIMAL -> new Scalar(element, Meaning.DECIMAL, logical.getDECIMAL().scale);
      case DATE -> new Scalar(element, Meaning.DATE, 0);
      case TIME -> new Scalar(element, Meaning.TIME, places(logical.getTIME().unit));
      case TIMESTAMP ->
          new Scalar(
              element,
              logical.getTIMESTAMP().isAdjustedToUTC ? Meaning.INSTANT : Meaning.LOCAL_TIMESTAMP,
              places(logical.getTIMESTAMP().unit));
      case INTEGER ->
          new Scalar(
              element, logical.getINTEGER().isSigned ? Meaning.INTEGER : Meaning.UNSIGNED, 0);
      case UUID -> new Scalar(element, Meaning.UUID, 0);
      case FLOAT16 -> new Scalar(element, Meaning.FLOAT16, 0);
      default -> ofPhysical(element);
    };
  }

  /** An annotation or a unit of time from a later version of the format is parsed as no value. */
  private static boolean isKnown(LogicalType logical) {
    return switch (logical.getSetField()) {
      case null -> false;
      case TIME -> logical.getTIME().unit.isSet();
      case TIMESTAMP -> logical.getTIMESTAMP().unit.isSet();
      default -> true;
    };
  }

  private static int places(TimeUnit unit) {
    return unit.isSetMILLIS() ? 3 : unit.isSetMICROS() ? 6 : 9;
  }

  /** Reads the annotations of older writers. */
  private static Scalar ofConverted(SchemaElement element) {
    return switch (element.converted_type) {
      case UTF8, ENUM, JSON -> new Scalar(element, Meaning.TEXT, 0);
      case DECIMAL -> new Scalar(element, Meaning.DECIMAL, element.scale);
      case DATE -> new Scalar(element, Meaning.DATE, 0);
      case TIME_MILLIS -> new Scalar(element, Meaning.TIME, 3);
      case TIME_MICROS -> new Scalar(element, Meaning.TIME, 6);
      case TIMESTAMP_MILLIS -> new Scalar(element, Meaning.INSTANT, 3);
      case TIMESTAMP_MICROS -> new Scalar(element, Meaning.INSTANT, 6);
      case UINT_8, UINT_16, UINT_32, UINT_64 -> new Scalar(element, Meaning.UNSIGNED, 0);
      case null, default -> ofPhysical(element);
    };
  }

  private static Scalar ofPhysical(SchemaElement element) {
    Meaning meaning =
        switch (element.type) {
          case BOOLEAN -> Meaning.BOOLEAN;
          case INT32, INT64 -> Meaning.INTEGER;
          case INT96 -> Meaning.INT96;
          case FLOAT -> Meaning.FLOAT;
          case DOUBLE -> Meaning.DOUBLE;
          case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> Meaning.BYTES;
        };
    return new Scalar(element, meaning, 0);
  }

  Type physical() {
    return element.type;
  }

  boolean isBinary() {
    Type type = physical();
    return type == Type.BYTE_ARRAY || type == Type.FIXED_LEN_BYTE_ARRAY || type == Type.INT96;
  }

  /** Tells whether the meaning is one that the format allows for what is stored. */
  boolean isValid() {
    boolean integer = physical() == Type.INT32 || physical() == Type.INT64;
    boolean fixed = physical() == Type.FIXED_LEN_BYTE_ARRAY;
    return (!fixed || element.type_length >= 0)
        && switch (meaning) {
          case INTEGER, UNSIGNED, DATE, TIME, INSTANT, LOCAL_TIMESTAMP -> integer;
          case DECIMAL -> (integer || isBinary()) && scale >= 0 && scale <= Short.MAX_VALUE;
          case TEXT -> isBinary();
          case UUID -> fixed && element.type_length == 16;
          case FLOAT16 -> fixed && element.type_length == 2;
          default -> true;
        };
  }

  /** Returns a type that holds the values of this and another one, or null if there is none. */
  @Nullable Scalar widenedFor(Scalar other) {
    if (isNumber() && other.isNumber()) {
      return meaning == Meaning.INTEGER && other.meaning == Meaning.INTEGER ? INT64 : DOUBLE;
    } else if (isString() && other.isString()) {
      return meaning == Meaning.TEXT && other.meaning == Meaning.TEXT ? TEXT : BYTES;
    }
    boolean sameValues =
        meaning == other.meaning
            && scale == other.scale
            && physical() == other.physical()
            && element.type_length == other.element.type_length;
    if (!sameValues) {
      return null;
    }
    return meaning == Meaning.UNSIGNED
        ? integer(physical() == Type.INT32 ? Integer.SIZE : Long.SIZE, false)
        : element.precision >= other.element.precision ? this : other;
  }

  private boolean isNumber() {
    return meaning == Meaning.INTEGER || meaning == Meaning.FLOAT || meaning == Meaning.DOUBLE;
  }

  boolean isString() {
    return meaning == Meaning.TEXT || meaning == Meaning.BYTES;
  }

  /** Describes a column chunk of this type to the library's decoders and encoders. */
  ColumnDescriptor descriptor(int maxRepetition, int maxDefinition) {
    PrimitiveTypeName name =
        physical() == Type.BYTE_ARRAY
            ? PrimitiveTypeName.BINARY
            : PrimitiveTypeName.valueOf(physical().name());
    var type =
        new PrimitiveType(PrimitiveType.Repetition.OPTIONAL, name, element.type_length, "value");
    return new ColumnDescriptor(new String[] {"value"}, type, maxRepetition, maxDefinition);
  }
}
