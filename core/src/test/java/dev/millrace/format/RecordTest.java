package dev.millrace.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordTest {
  @TempDir Path folder;

  private static byte[] framed(byte[]... records) throws IOException {
    var bytes = new ByteArrayOutputStream();
    var writer = new RecordWriter(bytes);
    for (byte[] record : records) {
      writer.write(record);
    }
    return bytes.toByteArray();
  }

  private static List<byte[]> drain(RecordReader reader) {
    try (reader) {
      List<byte[]> records = new ArrayList<>();
      for (byte[] record = reader.next(); record != null; record = reader.next()) {
        records.add(record);
      }
      return records;
    }
  }

  private List<byte[]> read(byte[] content) throws IOException {
    return drain(RecordReader.open(Files.write(folder.resolve("data.tfrecord"), content)));
  }

  private void assertLostAt(byte[] content, int offset) {
    assertThatThrownBy(() -> read(content))
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).isEqualTo(StatusCode.DATA_LOSS))
        .hasMessageContainingAll("data.tfrecord", "offset " + offset + " ");
  }

  @Test
  void anEmptyRecordHasTensorFlowsBytes() throws IOException {
    assertThat(HexFormat.of().formatHex(framed(new byte[0])))
        .isEqualTo("000000000000000029039807d8ea82a2");
  }

  @Test
  void recordsOfAnyLengthComeBack() throws IOException {
    byte[] large = new byte[3 << 20];
    new Random(1).nextBytes(large);
    byte[][] records = {{1, 2}, {}, large, {3}};
    assertThat(read(framed(records)).toArray(byte[][]::new)).isDeepEqualTo(records);
    assertThat(read(new byte[0])).isEmpty();
  }

  @Test
  void everyCutAndEveryChangedByteIsReportedWithItsOffset() throws IOException {
    byte[] whole = framed(new byte[] {1, 2, 3, 4}, new byte[] {5, 6});
    for (int i = 0; i < whole.length; i++) {
      int start = i < 20 ? 0 : 20;
      byte[] changed = whole.clone();
      changed[i] ^= 0x10;
      assertLostAt(changed, start);
      if (i != start) {
        assertLostAt(Arrays.copyOf(whole, i), start);
      }
    }
  }

  @Test
  void aCompressedFileThatIsCutOffIsDataLoss() throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      new RecordWriter(out).write(new byte[1000]);
    }
    Path file = folder.resolve("data.gz");
    var whole = new GZIPInputStream(new ByteArrayInputStream(bytes.toByteArray()));
    assertThat(drain(new RecordReader(file, whole))).hasSize(1);
    var cut =
        new GZIPInputStream(new ByteArrayInputStream(bytes.toByteArray(), 0, bytes.size() - 12));
    assertThatThrownBy(() -> drain(new RecordReader(file, cut))).hasMessageContaining("is cut off");
  }
}
