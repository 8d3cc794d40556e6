package dev.millrace.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnappyTest {
  /** "ab"; copies of 5 from 2 back, 2 from 7 back and 1 from 1 back; a long-form literal "xyz". */
  private static final byte[] BLOCK =
      HexFormat.of().parseHex("0d" + "046162" + "0502" + "060700" + "0301000000" + "f00278797a");

  @Test
  void expandsEachKindOfElement() {
    assertThat(Snappy.expand(ByteBuffer.wrap(BLOCK))).asString(UTF_8).isEqualTo("abababaabbxyz");
  }

  @Test
  void refusesMalformedBlocks() {
    for (int length = 0; length < BLOCK.length; length++) {
      assertThat(Snappy.expand(ByteBuffer.wrap(BLOCK, 0, length))).isNull();
    }
    for (String hex : List.of("06" + "046162" + "0103", "01" + "046162", "ffffffff07" + "0061")) {
      assertThat(Snappy.expand(ByteBuffer.wrap(HexFormat.of().parseHex(hex)))).isNull();
    }
  }
}
