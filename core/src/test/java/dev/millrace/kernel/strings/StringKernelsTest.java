package dev.millrace.kernel.strings;

import static dev.millrace.testing.Strings.texts;
import static dev.millrace.testing.Strings.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.hash.Hashing;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Expected values that no rule explains are TensorFlow's. */
class StringKernelsTest {
  private static List<String> printed(Map<String, ?> attrs) {
    HostTensor values = HostTensor.vector(1.5f, -0f, Float.NaN, 1e20f, 1.2345e-5f, 1e5f);
    return texts(Ops.one("AsString", Attributes.of(attrs), values));
  }

  @Test
  void printsFloatsAsPrintfDoes() {
    assertThat(printed(Map.of("precision", 0, "fill", "+")))
        .containsExactly("+2", "-0", "+nan", "+100000002004087734272", "+0", "+100000");
    assertThat(printed(Map.of("shortest", true)))
        .containsExactly("1.5", "-0", "nan", "1e+20", "1.2345e-05", "100000");
    assertThat(printed(Map.of("shortest", true, "precision", 3, "fill", "#")))
        .containsExactly("1.50", "-0.00", "nan", "1.00e+20", "1.23e-05", "1.00e+05");
    assertThat(printed(Map.of("scientific", true, "precision", 0, "width", 8, "fill", "0")))
        .containsExactly("0002e+00", "-000e+00", "     nan", "0001e+20", "0001e-05", "0001e+05");
  }

  @Test
  void integersSurviveARoundTrip() {
    HostTensor numbers = HostTensor.vector(Long.MIN_VALUE, -10, -1, 0, 9, Long.MAX_VALUE);
    HostTensor parsed =
        Ops.one(
            "StringToNumber", Attributes.of("out_type", DType.INT64), Ops.one("AsString", numbers));
    assertThat(parsed.toLongs()).isEqualTo(numbers.toLongs());
  }

  @Test
  void readsTensorFlowsFloatSyntaxRatherThanJavas() {
    assertThat(Ops.one("StringToNumber", vector(" 1.5 ", "0x1A", "-Inf", "+.5")).toFloats())
        .containsExactly(1.5f, 26f, Float.NEGATIVE_INFINITY, 0.5f);
    assertThatThrownBy(() -> Ops.one("StringToNumber", vector("1f")))
        .hasMessageContaining("'1f' is not a valid float32");
  }

  @Test
  void hashesAreTensorFlows() {
    Attributes buckets = Attributes.of("num_buckets", 1_000_000);
    assertThat(Ops.one("StringToHashBucket", buckets, vector("", "a", "abcdefghijk")).toLongs())
        .containsExactly(283899, 535868, 626380);
    for (int length = 0; length < 40; length++) {
      byte[] bytes = new byte[length];
      new Random(length).nextBytes(bytes);
      assertThat(StringHashes.sip(1, -2, bytes))
          .isEqualTo(Hashing.sipHash24(1, -2).hashBytes(bytes).asLong());
    }
  }

  private static HostTensor replace(String pattern, String rewrite, HostTensor input) {
    return Ops.one("RegexReplace", input, HostTensor.scalar(pattern), HostTensor.scalar(rewrite));
  }

  @Test
  void replacesAsRe2Does() {
    assertThat(texts(replace("a*", "<\\0>", vector("baac", "", "é"))))
        .containsExactly("<>b<aa>c<>", "<>", "<>é<>");
    assertThat(texts(replace("^\\s+|\\s+$", "", vector("🙂 ok ")))).containsExactly("🙂 ok");
    assertThat(texts(replace("(b)", "\\2", vector("abc")))).containsExactly("abc");
  }

  @Test
  void malformedBytesMatchNothingAndAreNoAnchors() {
    HostTensor input = vector(new byte[] {'a', -1, 'b', -30, -126});
    assertThat(replace("[^a]", "x", input).strings()[0]).containsExactly('a', -1, 'x', -30, -126);
    assertThat(replace("^b|a$", "x", input).contentEquals(input)).isTrue();
  }

  @Test
  void replacesEachLongestMalformedSequenceOnce() {
    HostTensor[] decoded =
        Ops.run(
            "UnicodeDecodeWithOffsets",
            Attributes.of("input_encoding", "utf8").with("replacement_char", 63),
            vector(new byte[] {'a', -30, -126, 'b', -19, -96, -61, -87}));
    assertThat(decoded[1].toInts()).containsExactly('a', '?', 'b', '?', '?', 'é');
    assertThat(decoded[2].toLongs()).containsExactly(0, 1, 3, 4, 5, 6);
  }

  @Test
  void decodesOtherEncodings() {
    Attributes attrs = Attributes.of("input_encoding", "UTF-16-BE");
    HostTensor input = vector(new byte[] {-40, 0, 0, 'a', -40, 61, -34, 66, 0});
    HostTensor[] decoded = Ops.run("UnicodeDecodeWithOffsets", attrs, input);
    assertThat(decoded[1].toInts()).containsExactly(0xfffd, 'a', 0x1f642, 0xfffd);
    assertThat(decoded[2].toLongs()).containsExactly(0, 2, 4, 8);
  }

  @Test
  void numbersScriptsAsIcuDoes() {
    HostTensor codes = HostTensor.vector(32, 97, 0x3b1, 0x4e00, -1, 0x378, 0x1e900);
    assertThat(Ops.one("UnicodeScript", codes).toInts())
        .containsExactly(0, 25, 14, 17, -1, 103, 167);
  }

  @Test
  void splitsAtWhitespaceUpToALimit() {
    HostTensor[] split =
        Ops.run(
            "StringSplitV2",
            Attributes.of("maxsplit", 1),
            vector("  a b  c ", " "),
            HostTensor.scalar(""));
    assertThat(texts(split[1])).containsExactly("a", "b  c ");
    assertThat(split[2].toLongs()).containsExactly(2, 2);
  }

  @Test
  void joinsAxesInTheOrderGiven() {
    HostTensor matrix = vector("a", "b", "c", "d").reshape(Shape.of(2, 2));
    assertThat(texts(Ops.one("ReduceJoin", matrix, HostTensor.vector(0, 1))))
        .containsExactly("acbd");
  }

  @Test
  void summarizesLongAxes() {
    HostTensor matrix = HostTensor.vector(IntStream.range(0, 9).toArray()).reshape(Shape.of(3, 3));
    assertThat(texts(Ops.one("StringFormat", Attributes.of("summarize", 1), matrix)))
        .containsExactly("[[0 ... 2]\n ...\n [6 ... 8]]");
  }
}
