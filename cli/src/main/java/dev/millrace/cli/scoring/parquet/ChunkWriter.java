package dev.millrace.cli.scoring.parquet;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cli.json.JsonBytes;
import dev.millrace.format.compress.SnappyCompressor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.io.api.Binary;

/** Collects the pages of one scalar field, until its row group is written. */
final class ChunkWriter {
  private static final int PAGE_BYTES = 1 << 18;

  /** From here on, a double cannot hold every integer. */
  private static final long MAX_EXACT = 1L << 53;

  private static final ParquetProperties PLAIN = properties(false);
  private static final ParquetProperties WITH_DICTIONARY = properties(true);

  private final Scalar type;
  private final SchemaElement element;
  private final List<String> path;
  private final ColumnDescriptor descriptor;
  private final ValuesWriter repetitions;
  private final ValuesWriter definitions;
  private final List<byte[]> pages = new ArrayList<>();
  private final Set<Encoding> encodings = EnumSet.of(Encoding.RLE);
  private ValuesWriter values;
  private boolean isText;
  private int pageEntries;
  private long pageBytes;
  private long entries;
  private long expandedBytes;

  /**
   * @param element the field in the schema, which is written last. A text field loses its
   *     annotation if it gets bytes that are not UTF-8.
   */
  ChunkWriter(
      Scalar type, SchemaElement element, List<String> path, int repetition, int definition) {
    this.type = type;
    this.element = element;
    this.path = path;
    this.descriptor = type.descriptor(repetition, definition);
    this.repetitions = PLAIN.newRepetitionLevelWriter(descriptor);
    this.definitions = PLAIN.newDefinitionLevelWriter(descriptor);
    this.values = newValuesWriter(type, descriptor);
    this.isText = type.meaning() == Scalar.Meaning.TEXT;
  }

  private static ParquetProperties properties(boolean dictionary) {
    return ParquetProperties.builder()
        .withPageSize(PAGE_BYTES)
        .withDictionaryPageSize(PAGE_BYTES)
        .withDictionaryEncoding(dictionary)
        .build();
  }

  /** Scores and ids seldom repeat, so only strings are tried with a dictionary. */
  private static ValuesWriter newValuesWriter(Scalar type, ColumnDescriptor descriptor) {
    return (type.isString() ? WITH_DICTIONARY : PLAIN).newValuesWriter(descriptor);
  }

  /** Adds an entry without a value, and returns roughly the bytes that it takes. */
  int addLevels(int repetition, int definition) throws IOException {
    if (repetition == 0 && pageBytes >= PAGE_BYTES) {
      endPage();
    }
    repetitions.writeInteger(repetition);
    definitions.writeInteger(definition);
    pageEntries++;
    pageBytes += Long.BYTES;
    return Long.BYTES;
  }

  /** Adds a value, which may be of a narrower type, and returns roughly the bytes that it takes. */
  long add(Object value, int repetition) throws IOException {
    long size = addLevels(repetition, descriptor.getMaxDefinitionLevel());
    switch (type.physical()) {
      case BOOLEAN -> values.writeBoolean((Boolean) value);
      case INT32 -> values.writeInteger(((Number) value).intValue());
      case INT64 -> values.writeLong(((Number) value).longValue());
      case FLOAT -> values.writeFloat(((Number) value).floatValue());
      case DOUBLE -> {
        if (value instanceof Long whole) {
          require(
              whole >= -MAX_EXACT && whole <= MAX_EXACT,
              "Column '%s' is written as float64, since it has fractions too, and that cannot hold %d.",
              path.getFirst(),
              whole);
        }
        values.writeDouble(((Number) value).doubleValue());
      }
      default -> {
        byte[] bytes = (byte[]) value;
        if (isText && JsonBytes.text(bytes) == null) {
          isText = false;
          element.unsetLogicalType();
          element.unsetConverted_type();
        }
        values.writeBytes(Binary.fromConstantByteArray(bytes));
        pageBytes += bytes.length;
        size += bytes.length;
      }
    }
    return size;
  }

  private void endPage() throws IOException {
    // The bytes come first: asking for them may make the writer give up its dictionary.
    BytesInput data =
        BytesInput.concat(repetitions.getBytes(), definitions.getBytes(), values.getBytes());
    Encoding encoding = Encoding.valueOf(values.getEncoding().name());
    encodings.add(encoding);
    var header = new DataPageHeader(pageEntries, encoding, Encoding.RLE, Encoding.RLE);
    pages.add(page(new PageHeader().setType(PageType.DATA_PAGE).setData_page_header(header), data));
    repetitions.reset();
    definitions.reset();
    values.reset();
    entries += pageEntries;
    pageEntries = 0;
    pageBytes = 0;
  }

  private byte[] page(PageHeader header, BytesInput data) throws IOException {
    var out = new ByteArrayOutputStream(Math.toIntExact(data.size()));
    data.writeAllTo(out);
    byte[] compressed = SnappyCompressor.compress(out.toByteArray());
    header.setUncompressed_page_size(out.size()).setCompressed_page_size(compressed.length);
    expandedBytes += out.size();
    out.reset();
    Util.writePageHeader(header.setCrc(ChunkReader.checksum(compressed)), out);
    expandedBytes += out.size();
    out.write(compressed);
    return out.toByteArray();
  }

  /** Writes the chunk at a position in the file, describes it, and starts the next one. */
  ColumnChunk writeTo(OutputStream out, long position) throws IOException {
    endPage();
    var metadata = new ColumnMetaData().setData_page_offset(position);
    DictionaryPage dictionary = values.toDictPageAndClose();
    if (dictionary != null) {
      var header =
          new DictionaryPageHeader(
              dictionary.getDictionarySize(), Encoding.valueOf(dictionary.getEncoding().name()));
      byte[] page =
          page(
              new PageHeader().setType(PageType.DICTIONARY_PAGE).setDictionary_page_header(header),
              dictionary.getBytes());
      pages.addFirst(page);
      metadata.setDictionary_page_offset(position).setData_page_offset(position + page.length);
    }
    long size = 0;
    for (byte[] page : pages) {
      out.write(page);
      size += page.length;
    }
    metadata
        .setType(type.physical())
        .setPath_in_schema(path)
        .setCodec(CompressionCodec.SNAPPY)
        .setEncodings(List.copyOf(encodings))
        .setNum_values(entries)
        .setTotal_compressed_size(size)
        .setTotal_uncompressed_size(expandedBytes);
    pages.clear();
    encodings.retainAll(Set.of(Encoding.RLE));
    entries = 0;
    expandedBytes = 0;
    values = newValuesWriter(type, descriptor);
    return new ColumnChunk(0).setMeta_data(metadata);
  }
}
