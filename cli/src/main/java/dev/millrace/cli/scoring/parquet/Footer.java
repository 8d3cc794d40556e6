package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.parquet.Damage.check;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.cli.scoring.parquet.SchemaParser.Column;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/** What the end of a Parquet file says about the rest of it. */
record Footer(Path file, long fileSize, List<Column> columns, List<RowGroup> groups) {
  static final String MAGIC = "PAR1";
  private static final String ENCRYPTED_MAGIC = "PARE";
  private static final int TAIL_BYTES = 8;

  /** Parsed metadata is about ten times the size of its bytes. */
  private static final int TIMES_IN_HEAP = 16;

  static Footer read(OpenFile files, Path file) {
    byte[] tail = Damage.contained(file, "its metadata", () -> tail(files, file));
    String magic = new String(tail, Integer.BYTES, MAGIC.length(), ISO_8859_1);
    if (magic.equals(ENCRYPTED_MAGIC)) {
      throw StatusCode.UNIMPLEMENTED.error("%s is encrypted, which Millrace does not read.", file);
    } else if (!magic.equals(MAGIC)) {
      FileErrors.requireContent(file);
      throw StatusCode.DATA_LOSS.error(
          hasMagic(file)
              ? "%s is cut short: it starts as a Parquet file, but does not end as one."
              : "%s is not a Parquet file.",
          file);
    }
    int length = ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt();
    return Damage.contained(file, "its metadata", () -> read(files, file, length));
  }

  static boolean hasMagic(Path file) {
    return new String(FileErrors.readHead(file, MAGIC.length()), ISO_8859_1).equals(MAGIC);
  }

  private static byte[] tail(OpenFile files, Path file) throws IOException {
    long start = files.size(file) - TAIL_BYTES;
    return start < MAGIC.length()
        ? new byte[TAIL_BYTES]
        : OpenFile.read(files.range(file, start, TAIL_BYTES), TAIL_BYTES);
  }

  private static Footer read(OpenFile files, Path file, int length) throws IOException, TException {
    long size = files.size(file);
    long start = size - TAIL_BYTES - length;
    check(length > 0 && start >= MAGIC.length(), "its stated size does not fit the file");
    Damage.requireRoom("It", length, TIMES_IN_HEAP);
    var metadata = new FileMetaData();
    byte[] bytes = OpenFile.read(files.range(file, start, length), length);
    parse(metadata, new ByteArrayInputStream(bytes), length);
    List<Column> columns = SchemaParser.columns(metadata.schema);
    int leaves = columns.stream().mapToInt(column -> column.type().leaves()).sum();
    for (RowGroup group : metadata.row_groups) {
      check(group.columns.size() == leaves, "a row group does not have the schema's columns");
      check(group.num_rows >= 0, "a row group has a negative size");
      for (ColumnChunk chunk : group.columns) {
        check(
            !chunk.isSetMeta_data() || chunk.meta_data.num_values >= group.num_rows,
            "a column has fewer values than there are rows");
      }
    }
    return new Footer(file, size, columns, metadata.row_groups);
  }

  /** Reads a structure in which no string or list may claim to be longer than the limit. */
  static void parse(TBase<?, ?> structure, InputStream in, long limit) throws TException {
    structure.read(new TCompactProtocol(new TIOStreamTransport(in), limit, limit));
  }
}
