package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.parquet.Damage.check;

import dev.millrace.host.Limits;
import dev.millrace.types.StatusCode;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;
import shaded.parquet.org.apache.thrift.TException;

/**
 * Steps through the entries of one column chunk, a page at a time. An entry has a repetition level,
 * a definition level, and a value if the latter is the highest.
 */
final class ChunkReader {
  private static final int PAGE_TIMES_IN_HEAP = 4;
  private static final int BUFFER_BYTES = 1 << 12;

  private interface Levels {
    int next() throws IOException;
  }

  private static final Levels ZEROS = () -> 0;

  private final Scalar type;
  private final Type physical;
  private final ColumnDescriptor descriptor;
  private final int maxDefinition;
  private final CompressionCodec codec;
  private final long chunkBytes;
  private final InputStream in;

  private @Nullable Dictionary dictionary;

  /** The dictionary's strings, which all the rows that hold one share. */
  private byte[][] words = {};

  private boolean pageUsesDictionary;
  private Levels repetitions = ZEROS;
  private Levels definitions = ZEROS;
  private ValuesReader values;
  private long leftInChunk;
  private int leftInPage;
  private int repetition;
  private int definition;
  private boolean ended;

  ChunkReader(
      OpenFile files,
      Footer footer,
      ColumnChunk chunk,
      Scalar type,
      int maxRepetition,
      int maxDefinition)
      throws IOException, TException {
    if (chunk.isSetCrypto_metadata() || (chunk.isSetFile_path() && !chunk.file_path.isEmpty())) {
      throw StatusCode.UNIMPLEMENTED.error(
          "It is %s, which Millrace does not read.",
          chunk.isSetCrypto_metadata() ? "encrypted" : "stored in another file");
    }
    ColumnMetaData metadata = chunk.meta_data;
    long start = metadata.data_page_offset;
    if (metadata.dictionary_page_offset > 0
        && (start == 0 || metadata.dictionary_page_offset < start)) {
      start = metadata.dictionary_page_offset;
    }
    this.chunkBytes = metadata.total_compressed_size;
    check(
        start >= 0 && chunkBytes >= 0 && chunkBytes <= footer.fileSize() - start,
        "it lies outside the file");
    check(type.equals(Scalar.NULL) || metadata.type == type.physical(), "it has two types");
    this.type = type;
    this.physical = type.physical();
    this.descriptor = type.descriptor(maxRepetition, maxDefinition);
    this.maxDefinition = maxDefinition;
    this.codec = metadata.codec;
    this.in =
        new BufferedInputStream(
            files.range(footer.file(), start, chunkBytes), bufferBytes(footer, chunkBytes));
    this.leftInChunk = metadata.num_values;
    this.values = Encoding.PLAIN.getValuesReader(descriptor, ValuesType.VALUES);
    advance();
  }

  /** A remote store charges for each read, so several pages are asked for at once. */
  private static int bufferBytes(Footer footer, long chunkBytes) {
    if (footer.file().getFileSystem().equals(FileSystems.getDefault())) {
      return BUFFER_BYTES;
    }
    long share = Limits.HEAP_BYTES / 16 / footer.groups().getFirst().columns.size();
    return Math.clamp(Math.min(share, chunkBytes), BUFFER_BYTES, OpenFile.MAX_READ);
  }

  /** Returns the repetition level, which is 0 after the last entry. */
  int repetition() {
    return repetition;
  }

  int definition() {
    check(!ended, "it has fewer values than there are rows");
    return definition;
  }

  /** Moves past an entry that has no value. */
  void skip() throws IOException, TException {
    check(definition() < maxDefinition, "its fields disagree about a null");
    advance();
  }

  /** Takes a value that is not binary: an integer, 0 or 1, or the bits of a float or a double. */
  long takeBits() throws IOException, TException {
    long bits =
        switch (physical) {
          case BOOLEAN -> values.readBoolean() ? 1 : 0;
          case INT32 -> values.readInteger();
          case INT64 -> values.readLong();
          case FLOAT -> Float.floatToRawIntBits(values.readFloat());
          default -> Double.doubleToRawLongBits(values.readDouble());
        };
    advance();
    return bits;
  }

  Object take() throws IOException, TException {
    if (!type.isBinary()) {
      return box(physical, takeBits());
    }
    byte[] bytes =
        pageUsesDictionary ? words[values.readValueDictionaryId()] : values.readBytes().getBytes();
    advance();
    return bytes;
  }

  static Object box(Type physical, long bits) {
    return switch (physical) {
      case BOOLEAN -> Boolean.valueOf(bits != 0);
      case INT32 -> Integer.valueOf((int) bits);
      case INT64 -> Long.valueOf(bits);
      case FLOAT -> Float.valueOf(Float.intBitsToFloat((int) bits));
      default -> Double.valueOf(Double.longBitsToDouble(bits));
    };
  }

  private void advance() throws IOException, TException {
    while (leftInPage == 0) {
      if (leftInChunk <= 0) {
        ended = true;
        repetition = 0;
        return;
      }
      readPage();
    }
    leftInPage--;
    repetition = repetitions.next();
    definition = definitions.next();
    check(definition >= 0 && definition <= maxDefinition, "a value has an impossible level");
  }

  private void readPage() throws IOException, TException {
    var header = new PageHeader();
    Footer.parse(header, in, Math.min(chunkBytes, Limits.HEAP_BYTES / 16));
    int stored = header.compressed_page_size;
    int size = header.uncompressed_page_size;
    check(stored >= 0 && stored <= chunkBytes && size >= 0, "a page has an impossible size");
    Damage.requireRoom("A page", Math.max(size, stored), PAGE_TIMES_IN_HEAP);
    byte[] page = OpenFile.read(in, stored);
    check(!header.isSetCrc() || header.crc == checksum(page), "a page fails its checksum");
    switch (header.type) {
      case DICTIONARY_PAGE ->
          readDictionary(
              header.dictionary_page_header.num_values, Codecs.expand(codec, page, 0, size));
      case DATA_PAGE -> start(header.data_page_header, Codecs.expand(codec, page, 0, size));
      case DATA_PAGE_V2 -> start(header.data_page_header_v2, page, size);
      case INDEX_PAGE -> {}
    }
  }

  static int checksum(byte[] page) {
    var crc = new CRC32();
    crc.update(page);
    return (int) crc.getValue();
  }

  private void readDictionary(int count, byte[] page) throws IOException {
    check(count >= 0 && count <= Math.max(page.length, 1), "its dictionary is cut short");
    dictionary =
        Encoding.PLAIN.initDictionary(
            descriptor, new DictionaryPage(BytesInput.from(page), count, Encoding.PLAIN));
    words = new byte[type.isBinary() ? count : 0][];
    for (int i = 0; i < words.length; i++) {
      words[i] = dictionary.decodeToBinary(i).getBytes();
    }
  }

  private void start(DataPageHeader header, byte[] page) throws IOException {
    ByteBufferInputStream data = ByteBufferInputStream.wrap(ByteBuffer.wrap(page));
    int count = header.num_values;
    if (descriptor.getMaxRepetitionLevel() > 0) {
      repetitions =
          levels(header.repetition_level_encoding, ValuesType.REPETITION_LEVEL, count, data);
    }
    if (maxDefinition > 0) {
      definitions =
          levels(header.definition_level_encoding, ValuesType.DEFINITION_LEVEL, count, data);
    }
    startValues(header.encoding, count, data);
  }

  private Levels levels(
      org.apache.parquet.format.Encoding encoding,
      ValuesType kind,
      int count,
      ByteBufferInputStream data)
      throws IOException {
    ValuesReader reader = Encoding.valueOf(encoding.name()).getValuesReader(descriptor, kind);
    reader.initFromPage(count, data);
    return reader::readInteger;
  }

  /** In the second version of a page, the levels come first and are not compressed. */
  private void start(DataPageHeaderV2 header, byte[] page, int size) throws IOException {
    int first = header.repetition_levels_byte_length;
    int second = header.definition_levels_byte_length;
    check(
        first >= 0 && second >= 0 && second <= Math.min(page.length, size) - first,
        "a page has an impossible size");
    repetitions = levels(descriptor.getMaxRepetitionLevel(), page, 0, first);
    definitions = levels(maxDefinition, page, first, second);
    byte[] data =
        Codecs.expand(
            header.is_compressed ? codec : CompressionCodec.UNCOMPRESSED,
            page,
            first + second,
            size - first - second);
    startValues(
        header.encoding, header.num_values, ByteBufferInputStream.wrap(ByteBuffer.wrap(data)));
  }

  private static Levels levels(int max, byte[] page, int from, int length) {
    if (max == 0) {
      return ZEROS;
    }
    // This stream throws at its end. On one that returns -1, the decoder would loop for ever.
    var bytes = ByteBufferInputStream.wrap(ByteBuffer.wrap(page, from, length).slice());
    return new RunLengthBitPackingHybridDecoder(BytesUtils.getWidthFromMaxInt(max), bytes)::readInt;
  }

  private void startValues(
      org.apache.parquet.format.Encoding stated, int count, ByteBufferInputStream data)
      throws IOException {
    check(count >= 0 && count <= leftInChunk, "its pages have more values than it does");
    Encoding encoding = Encoding.valueOf(stated.name());
    pageUsesDictionary = encoding.usesDictionary();
    check(!pageUsesDictionary || dictionary != null, "its dictionary is missing");
    values =
        pageUsesDictionary
            ? encoding.getDictionaryBasedValuesReader(descriptor, ValuesType.VALUES, dictionary)
            : encoding.getValuesReader(descriptor, ValuesType.VALUES);
    if (data.available() > 0) { // A page of nulls may lack even the header of its encoding.
      values.initFromPage(count, data);
    }
    leftInChunk -= count;
    leftInPage = count;
  }
}
