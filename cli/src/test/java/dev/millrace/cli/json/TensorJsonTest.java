package dev.millrace.cli.json;

import static dev.millrace.types.DType.BOOL;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.FLOAT64;
import static dev.millrace.types.DType.INT32;
import static dev.millrace.types.DType.STRING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.millrace.TensorSpec;
import dev.millrace.cli.json.TensorWriter.Decimals;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TensorJsonTest {
  private static HostTensor read(DType dtype, String text) {
    return JsonLiteral.parse(text, TensorSpec.of("x", dtype));
  }

  private static String write(HostTensor tensor) throws IOException {
    var text = new StringWriter();
    var factory = JsonFactory.builder().disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS).build();
    try (JsonGenerator json = factory.createGenerator(text)) {
      new TensorWriter(json, tensor, Decimals.PRINTF).write();
    }
    return text.toString();
  }

  private static void assertSurvives(DType dtype, String text) throws IOException {
    assertThat(write(read(dtype, text))).isEqualTo(text);
  }

  private static void assertRefused(DType dtype, String text, String phrase) {
    assertThatThrownBy(() -> read(dtype, text))
        .isInstanceOf(MillraceException.class)
        .hasMessageContaining(phrase);
  }

  @Test
  void everyKindOfElementSurvives() throws IOException {
    assertSurvives(BOOL, "[[true],[false]]");
    assertSurvives(DType.INT8, "[-128,127]");
    assertSurvives(DType.UINT8, "[0,255]");
    assertSurvives(DType.UINT32, "4294967295");
    assertSurvives(DType.INT64, "[-9223372036854775808,9007199254740993]");
    assertSurvives(DType.UINT64, "[18446744073709551615]");
    assertSurvives(DType.FLOAT16, "[0.5,65504.0]");
    assertSurvives(FLOAT64, "[0.1,0.30000000000000004,1e+300,-0.0,123456789.0,NaN]");
    assertSurvives(STRING, "[\"\",\"é \\\"\\\\\\n\\u0000\",\"日本\",{\"b64\":\"/wA=\"}]");
    assertSurvives(INT32, "[[],[]]");
  }

  @Test
  void floatsAreSpelledAsTensorFlowServingDoes() throws IOException {
    assertSurvives(FLOAT32, "[9e+06,999999.0,0.5,0.0003,3e-05,555557.5,100000.0,1e+06,0.0,-0.0]");
    assertSurvives(FLOAT32, "[0.123456791,16777216.0,1.43577434e+09,3.40282347e+38,1.4013e-45]");
    assertSurvives(FLOAT32, "[NaN,Infinity,-Infinity]");
  }

  @Test
  void anyFloatReadsBackExactly() throws IOException {
    var random = new Random(1);
    var floats = new float[100_000];
    var doubles = new double[floats.length];
    for (int i = 0; i < floats.length; i++) {
      floats[i] =
          i % 2 == 0
              ? Float.intBitsToFloat(random.nextInt())
              : Float.parseFloat(random.nextInt(1_000_000) + "e" + random.nextInt(-50, 33));
      doubles[i] = Double.longBitsToDouble(random.nextLong());
    }
    HostTensor wide = HostTensor.of(FLOAT64, Shape.of(doubles.length), doubles);

    assertThat(Arrays.mismatch(read(FLOAT32, write(HostTensor.vector(floats))).floats(), floats))
        .isEqualTo(-1);
    assertThat(Arrays.mismatch(read(FLOAT64, write(wide)).doubles(), doubles)).isEqualTo(-1);
  }

  @Test
  void aFloatInputRoundsAnyNumber() {
    assertThat(read(FLOAT32, "[1435774380, 1e308, -1e-308, 100000000000000000000]").floats())
        .containsExactly(1.4357743e9f, Float.POSITIVE_INFINITY, -0f, 1e20f);
  }

  @Test
  void base64MayLackPaddingOrHaveLines() {
    assertThat(read(STRING, "{\"b64\": \"aGVs\\nbG8\"}").asString()).isEqualTo("hello");
  }

  @Test
  void whatWouldChangeIsRefused() {
    assertRefused(DType.UINT8, "[256]", "cannot hold 256");
    assertRefused(DType.UINT64, "[-1]", "cannot hold -1");
    assertRefused(DType.INT64, "[9223372036854775808]", "cannot hold");
    assertRefused(INT32, "[1.0]", "not of expected type: int32");
    assertRefused(FLOAT32, "[null]", "not of expected type: float");
    assertRefused(BOOL, "[1]", "cannot hold 1");
    assertRefused(STRING, "[\"\\ud800\"]", "surrogate");
    assertRefused(STRING, "[{\"b64\": \"*\"}]", "base64 decode");
    assertRefused(STRING, "[{\"b64\": \"\", \"more\": 1}]", "base64 data");
  }

  @Test
  void listsMustBeRegularAndNotTooDeep() {
    for (String text : "[[1],[1,2]] [1,[1]] [[1],1] [[],[1]] [[[]],[]] [[],[[]]]".split(" ", -1)) {
      assertRefused(INT32, text, "differ in shape");
    }
    assertRefused(INT32, "[".repeat(100_000), "exceeds maximum recursion depth");
  }
}
