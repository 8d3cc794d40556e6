package dev.millrace.cli.scoring.parquet;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column, whichever of Parquet's layouts the file has for it.
 *
 * <p>A value of such a type is held as the file stores it: null, a boxed primitive, a {@code
 * byte[]}, or a {@code List} of a list's elements or a struct's fields.
 */
sealed interface ColumnType permits Scalar, ColumnType.ListOf, ColumnType.Struct {
  /** A named part of a schema, which may hold null if it is optional. */
  record Field(String name, boolean optional, ColumnType type) {}

  /** A list, or a map, whose elements are structs of a key and a value. */
  record ListOf(Field element, boolean isMap) implements ColumnType {
    static ListOf of(ColumnType element, boolean optional) {
      return new ListOf(new Field("element", optional, element), false);
    }
  }

  /** A group of named fields. */
  record Struct(List<Field> fields) implements ColumnType {
    /** Tells whether this is how Spark ML stores a dense or sparse vector. */
    boolean isVector() {
      return fields.size() == 4
          && is(0, "type", Scalar.class)
          && is(1, "size", Scalar.class)
          && is(2, "indices", ListOf.class)
          && is(3, "values", ListOf.class);
    }

    private boolean is(int field, String name, Class<?> kind) {
      return fields.get(field).name.equals(name) && kind.isInstance(fields.get(field).type);
    }
  }

  /** Returns the number of column chunks that store this type in a row group. */
  default int leaves() {
    return switch (this) {
      case Scalar _ -> 1;
      case ListOf list -> list.element.type.leaves();
      case Struct struct -> struct.fields.stream().mapToInt(field -> field.type.leaves()).sum();
    };
  }

  /** Returns a type that holds the values of both, or null if there is none. */
  static @Nullable ColumnType common(ColumnType one, ColumnType other) {
    if (one.equals(other) || other.equals(Scalar.NULL)) {
      return one;
    } else if (one.equals(Scalar.NULL)) {
      return other;
    } else if (one instanceof Scalar a && other instanceof Scalar b) {
      return a.widenedFor(b);
    } else if (one instanceof ListOf a && other instanceof ListOf b && a.isMap == b.isMap) {
      Field element = common(a.element, b.element);
      return element == null ? null : new ListOf(element, a.isMap);
    } else if (one instanceof Struct a
        && other instanceof Struct b
        && a.fields.size() == b.fields.size()) {
      List<Field> fields = new ArrayList<>();
      for (int i = 0; i < a.fields.size(); i++) {
        Field field = common(a.fields.get(i), b.fields.get(i));
        if (field == null) {
          return null;
        }
        fields.add(field);
      }
      return new Struct(fields);
    }
    return null;
  }

  private static @Nullable Field common(Field one, Field other) {
    ColumnType type = one.name.equals(other.name) ? common(one.type, other.type) : null;
    return type == null ? null : new Field(one.name, one.optional || other.optional, type);
  }
}
