package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.parquet.Damage.check;

import dev.millrace.cli.scoring.parquet.ColumnType.Field;
import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.cli.scoring.parquet.ColumnType.Struct;
import dev.millrace.cli.scoring.parquet.SchemaParser.Column;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;
import shaded.parquet.org.apache.thrift.TException;

/** Puts the values of one column of a row group together from its chunks. */
final class ColumnReader {
  /** What an element of a list takes in the heap, boxed. */
  static final int ELEMENT_BYTES = 24;

  /**
   * A part of the column's type.
   *
   * @param definition the level from which its value is not null
   * @param repetition the number of lists around it
   * @param chunks those of all the scalars in it
   */
  private record Node(
      ColumnType type,
      int definition,
      int repetition,
      List<Node> children,
      List<ChunkReader> chunks) {}

  private final OpenFile files;
  private final Footer footer;
  private final RowGroup group;
  private final Node root;
  private int nextLeaf;
  private long position;
  private long elements;

  ColumnReader(OpenFile files, Footer footer, RowGroup group, Column column)
      throws IOException, TException {
    this.files = files;
    this.footer = footer;
    this.group = group;
    this.nextLeaf = column.firstLeaf();
    this.root = node(column.type(), column.definition(), 0);
  }

  private Node node(ColumnType type, int definition, int repetition)
      throws IOException, TException {
    List<Node> children = new ArrayList<>();
    List<ChunkReader> chunks = new ArrayList<>();
    switch (type) {
      case Scalar scalar ->
          chunks.add(
              new ChunkReader(
                  files, footer, group.columns.get(nextLeaf++), scalar, repetition, definition));
      case ListOf list -> children.add(child(list.element(), definition + 1, repetition + 1));
      case Struct struct -> {
        for (Field field : struct.fields()) {
          children.add(child(field, definition, repetition));
        }
      }
    }
    children.forEach(child -> chunks.addAll(child.chunks));
    return new Node(type, definition, repetition, children, chunks);
  }

  private Node child(Field field, int definition, int repetition) throws IOException, TException {
    return node(field.type(), definition + (field.optional() ? 1 : 0), repetition);
  }

  /** Tells whether a row of a row group still lies ahead. */
  @SuppressWarnings("ReferenceEquality") // To compare the metadata would take long.
  boolean canReach(RowGroup wanted, long row) {
    return group == wanted && position <= row;
  }

  ColumnValues read(long firstRow, int count) throws IOException, TException {
    for (; position < firstRow; position++) {
      var _ = row();
    }
    position += count;
    if (root.type instanceof Scalar scalar && !scalar.isBinary()) {
      ChunkReader chunk = root.chunks.getFirst();
      long[] bits = new long[count];
      boolean[] nulls = null;
      for (int i = 0; i < count; i++) {
        if (chunk.definition() == root.definition) {
          bits[i] = chunk.takeBits();
        } else {
          nulls = nulls == null ? new boolean[count] : nulls;
          nulls[i] = true;
          chunk.skip();
        }
      }
      return new ColumnValues.Numbers(scalar, bits, nulls);
    }
    @Nullable Object[] values = new Object[count];
    for (int i = 0; i < count; i++) {
      values[i] = row();
    }
    return new ColumnValues.Boxed(root.type, values);
  }

  private @Nullable Object row() throws IOException, TException {
    elements = 0;
    for (ChunkReader chunk : root.chunks) {
      check(chunk.repetition() == 0, "a row starts inside a list");
    }
    return value(root);
  }

  private @Nullable Object value(Node node) throws IOException, TException {
    ChunkReader first = node.chunks.getFirst();
    int definition = first.definition();
    if (definition < node.definition) {
      skip(node);
      return null;
    } else if (node.type instanceof Scalar) {
      return first.take();
    }
    List<@Nullable Object> parts = new ArrayList<>();
    if (node.type instanceof Struct) {
      for (Node field : node.children) {
        parts.add(value(field));
      }
    } else if (definition == node.definition) {
      skip(node);
    } else {
      Node element = node.children.getFirst();
      do {
        elements += element.chunks.size();
        Damage.requireRoom("A row's list", elements * ELEMENT_BYTES, 2);
        parts.add(value(element));
      } while (first.repetition() == element.repetition);
    }
    return parts;
  }

  private static void skip(Node node) throws IOException, TException {
    for (ChunkReader chunk : node.chunks) {
      chunk.skip();
    }
  }
}
