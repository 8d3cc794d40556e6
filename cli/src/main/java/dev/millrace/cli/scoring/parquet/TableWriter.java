package dev.millrace.cli.scoring.parquet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.parquet.format.FieldRepetitionType.OPTIONAL;
import static org.apache.parquet.format.FieldRepetitionType.REPEATED;
import static org.apache.parquet.format.FieldRepetitionType.REQUIRED;

import dev.millrace.cli.scoring.parquet.ColumnType.Field;
import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.cli.scoring.parquet.ColumnType.Struct;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.ListType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.MapType;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Writes rows as a Parquet file with Snappy, to a stream that the caller closes. */
final class TableWriter {
  /** A row group is held in memory until it has this much, before compression. */
  private static final long GROUP_BYTES = 32 << 20;

  /**
   * A field of the schema.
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
      List<ChunkWriter> chunks) {}

  private final OutputStream out;
  private final List<SchemaElement> schema = new ArrayList<>();
  private final List<Node> columns = new ArrayList<>();
  private final List<RowGroup> groups = new ArrayList<>();
  private long position;
  private long groupRows;
  private long groupBytes;

  /** Starts a file in which every column may hold nulls. */
  TableWriter(OutputStream out, List<String> names, List<ColumnType> types) throws IOException {
    this.out = out;
    schema.add(new SchemaElement("schema").setNum_children(names.size()));
    for (int i = 0; i < names.size(); i++) {
      columns.add(declare(new Field(names.get(i), true, types.get(i)), List.of(), 0, 0));
    }
    out.write(Footer.MAGIC.getBytes(ISO_8859_1));
    position = Footer.MAGIC.length();
  }

  private Node declare(Field field, List<String> parent, int enclosing, int repetition) {
    int definition = enclosing + (field.optional() ? 1 : 0);
    List<String> path = append(parent, field.name());
    SchemaElement element =
        field.type() instanceof Scalar scalar ? scalar.element().deepCopy() : new SchemaElement();
    schema.add(
        element.setName(field.name()).setRepetition_type(field.optional() ? OPTIONAL : REQUIRED));
    List<Node> children = new ArrayList<>();
    List<ChunkWriter> chunks = new ArrayList<>();
    switch (field.type()) {
      case Scalar scalar ->
          chunks.add(new ChunkWriter(scalar, element, path, repetition, definition));
      case Struct struct -> {
        element.setNum_children(struct.fields().size());
        struct
            .fields()
            .forEach(inner -> children.add(declare(inner, path, definition, repetition)));
      }
      case ListOf map when map.isMap() -> {
        element.setNum_children(1).setConverted_type(ConvertedType.MAP);
        element.setLogicalType(LogicalType.MAP(new MapType()));
        int entry = schema.size();
        children.add(declare(map.element(), path, definition + 1, repetition + 1));
        schema.get(entry).setRepetition_type(REPEATED);
      }
      case ListOf list -> {
        element.setNum_children(1).setConverted_type(ConvertedType.LIST);
        element.setLogicalType(LogicalType.LIST(new ListType()));
        schema.add(new SchemaElement("list").setRepetition_type(REPEATED).setNum_children(1));
        children.add(declare(list.element(), append(path, "list"), definition + 1, repetition + 1));
      }
    }
    children.forEach(child -> chunks.addAll(child.chunks));
    return new Node(field.type(), definition, repetition, children, chunks);
  }

  private static List<String> append(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }

  /** Adds a row, with a value for each column as {@link ColumnType} describes them. */
  void write(@Nullable Object[] row) throws IOException {
    for (int i = 0; i < row.length; i++) {
      add(columns.get(i), row[i], 0);
    }
    groupRows++;
    if (groupBytes >= GROUP_BYTES) {
      endGroup();
    }
  }

  private void add(Node node, @Nullable Object value, int repetition) throws IOException {
    if (value == null) {
      addLevels(node, repetition, node.definition - 1);
    } else if (!(value instanceof List<?> parts)) {
      groupBytes += node.chunks.getFirst().add(value, repetition);
    } else if (node.type instanceof Struct) {
      for (int i = 0; i < parts.size(); i++) {
        add(node.children.get(i), parts.get(i), repetition);
      }
    } else if (parts.isEmpty()) {
      addLevels(node, repetition, node.definition);
    } else {
      Node element = node.children.getFirst();
      for (int i = 0; i < parts.size(); i++) {
        add(element, parts.get(i), i == 0 ? repetition : element.repetition);
      }
    }
  }

  private void addLevels(Node node, int repetition, int definition) throws IOException {
    for (ChunkWriter chunk : node.chunks) {
      groupBytes += chunk.addLevels(repetition, definition);
    }
  }

  private void endGroup() throws IOException {
    List<ColumnChunk> chunks = new ArrayList<>();
    long start = position;
    long expanded = 0;
    for (Node column : columns) {
      for (ChunkWriter writer : column.chunks) {
        ColumnChunk chunk = writer.writeTo(out, position);
        position += chunk.meta_data.total_compressed_size;
        expanded += chunk.meta_data.total_uncompressed_size;
        chunks.add(chunk);
      }
    }
    groups.add(
        new RowGroup(chunks, expanded, groupRows)
            .setFile_offset(start)
            .setTotal_compressed_size(position - start));
    groupRows = 0;
    groupBytes = 0;
  }

  /** Writes the last rows and the metadata. */
  void finish() throws IOException {
    if (groupRows > 0) {
      endGroup();
    }
    long rows = groups.stream().mapToLong(RowGroup::getNum_rows).sum();
    var footer = new ByteArrayOutputStream();
    Util.writeFileMetaData(
        new FileMetaData(1, schema, rows, groups).setCreated_by("millrace version 1"), footer);
    footer.writeTo(out);
    out.write(
        ByteBuffer.allocate(Integer.BYTES + Footer.MAGIC.length())
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(footer.size())
            .put(Footer.MAGIC.getBytes(ISO_8859_1))
            .array());
  }
}
