package dev.millrace.accelerator.plugin;

import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpBuilderTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '`',
      textBlock =
          """
          N:int                                       # N: int >= 1
          N: int>=0=2                                 # N: int >= 0 = 2
          T: {half,double,} = DT_HALF                 # T: type {float16, float64} = float16
          T: list({quantizedtype, qint8})             # T: list(type) {qint8, quint8, qint32, qint16, quint16}
          s: {'a;b', "}\\""} = 'a;b'                  # s: string {'a%3Bb', '%7D%22'} = 'a%3Bb'
          xs: list(float) = [1e-3, -inf]              # xs: list(float) = [0.001, -Infinity]
          xs: list(int) = []                          # xs: list(int) = []
          s: shape = { dim {size: 2} dim {size: -1} } # s: shape = (2x-1)
          s: shape = { unknown_rank: true }           # s: shape = *
          """)
  void attributesAreTranslated(String spec, String expected) {
    assertThat(OpSpecs.attribute(spec, Set.of("N"))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '`',
      textBlock =
          """
          x float      # a: int                # 'x float' is not a declaration
          x: Ref(float # a: int                # is not a declaration
          x: T         # a: int                # no dtype named 'T'
          x: a * float # a: float              # the attribute 'a: int'
          a: float     # a: int                # 'a' is declared twice
          x: float     # a: integer            # 'integer' is not a kind
          x: float     # a: list(int           # is not a declaration
          x: float     # a: float >= 1         # cannot have a minimum
          x: float     # a: int = one          # not a value of kind int
          x: float     # a: list(int) = 1      # needs brackets
          x: float     # a: int >= 2 = 1       # must be at least 2
          x: float     # a: {float} = DT_INT32 # must be one of
          """)
  void aMalformedDefinitionIsRefused(String input, String attribute, String text) {
    var op = new OpBuilder("Acme");
    op.inputs.add(input);
    op.attrs.add(attribute);
    assertFails(INVALID_ARGUMENT, text, op::build);
  }

  @Test
  void aNameStartsWithACapital() {
    assertFails(INVALID_ARGUMENT, "'acme'", new OpBuilder("acme")::build);
  }
}
