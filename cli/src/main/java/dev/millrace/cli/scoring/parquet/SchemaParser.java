package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.parquet.Damage.check;

import dev.millrace.cli.scoring.parquet.ColumnType.Field;
import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.cli.scoring.parquet.ColumnType.Struct;
import dev.millrace.host.Limits;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;

/** Finds the columns in a file's schema, which is a tree written out depth first. */
final class SchemaParser {
  /**
   * A column of one file. The fields of a struct are columns of their own, named {@code a.b}.
   *
   * @param definition the definition level of a value that is not null
   * @param firstLeaf the index of its first chunk in a row group
   */
  record Column(String name, ColumnType type, int definition, int firstLeaf) {}

  private record Node(SchemaElement element, List<Node> children) {
    boolean isRepeated() {
      return element.repetition_type == FieldRepetitionType.REPEATED;
    }
  }

  private final List<Column> columns = new ArrayList<>();
  private int leaves;

  private SchemaParser() {}

  static List<Column> columns(List<SchemaElement> schema) {
    Iterator<SchemaElement> elements = schema.iterator();
    Node root = node(elements, 0);
    check(!elements.hasNext(), "its schema has fields that belong to nothing");
    var parser = new SchemaParser();
    root.children.forEach(child -> parser.add("", field(child), 0));
    return parser.columns;
  }

  private void add(String prefix, Field field, int enclosing) {
    String name = prefix + field.name();
    check(name.length() <= Limits.NAME_BYTES, "a column's name is too long");
    int definition = enclosing + (field.optional() ? 1 : 0);
    if (field.type() instanceof Struct struct && !struct.isVector()) {
      struct.fields().forEach(inner -> add(name + ".", inner, definition));
    } else {
      columns.add(new Column(name, field.type(), definition, leaves));
      leaves += field.type().leaves();
    }
  }

  private static Node node(Iterator<SchemaElement> elements, int depth) {
    check(elements.hasNext(), "its schema ends early");
    check(depth <= Limits.MESSAGE_NESTING, "its schema is nested too deeply");
    SchemaElement element = elements.next();
    List<Node> children = new ArrayList<>();
    while (children.size() < element.num_children) {
      children.add(node(elements, depth + 1));
    }
    return new Node(element, children);
  }

  private static Field field(Node node) {
    ColumnType type = type(node);
    return new Field(
        node.element.name,
        node.element.repetition_type == FieldRepetitionType.OPTIONAL,
        node.isRepeated() ? ListOf.of(type, false) : type);
  }

  private static ColumnType type(Node node) {
    SchemaElement element = node.element;
    if (node.children.isEmpty()) {
      check(element.isSetType(), "a column has no type");
      Scalar scalar = Scalar.of(element);
      check(scalar.isValid(), "a column's annotation does not fit its type");
      return scalar;
    }
    Node only = node.children.getFirst();
    if (node.children.size() == 1 && only.isRepeated()) {
      if (element.converted_type == ConvertedType.LIST
          || (element.isSetLogicalType() && element.logicalType.isSetLIST())) {
        return list(element.name, only);
      }
      if (only.children.size() == 2
          && (element.converted_type == ConvertedType.MAP
              || element.converted_type == ConvertedType.MAP_KEY_VALUE
              || (element.isSetLogicalType() && element.logicalType.isSetMAP()))) {
        return new ListOf(new Field("key_value", false, struct(only)), true);
      }
    }
    return struct(node);
  }

  private static Struct struct(Node node) {
    return new Struct(node.children.stream().map(SchemaParser::field).toList());
  }

  /** In the lists of older writers, the repeated field is the element and does not just wrap it. */
  private static ListOf list(String name, Node repeated) {
    boolean wraps =
        repeated.children.size() == 1
            && !repeated.children.getFirst().isRepeated()
            && !repeated.element.name.equals("array")
            && !repeated.element.name.equals(name + "_tuple");
    if (!wraps) {
      return ListOf.of(type(repeated), false);
    }
    Field element = field(repeated.children.getFirst());
    return ListOf.of(element.type(), element.optional());
  }
}
