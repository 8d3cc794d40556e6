package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class NestedKeysTest extends ScoringFixture {
  private static final String ROWS =
      """
      {"user": {"id": 7, "home": {"city": "Oslo"}}, "unit": {"price": 1.5}, "order": {"n": 2}}
      {"user": {"id": 8, "home": null}, "unit": {"price": 2}, "order": {"n": 3}}
      """;

  @Test
  void keysInsideObjectsAreColumns() throws IOException {
    Outcome outcome =
        run(
            "named",
            file("rows.jsonl", ROWS),
            "--column=count=order.n",
            "--keep=user.id,order",
            "--fill=user.home.city=none");
    assertThat(outcome.out())
        .isEqualTo(
            """
            {"user.id":7,"order":{"n":2},"place":"Oslo","total":3.0}
            {"user.id":8,"order":{"n":3},"place":"none","total":6.0}
            """);
    assertThat(outcome.err()).contains("Input 'city' takes 'user.home.city'.");
    assertThat(refusal("named", file("rows.jsonl", ROWS), "--column=count=order.n"))
        .contains("line 2, column 'user.home.city'", "is missing");
  }

  @Test
  void theyFillAVectorInTheirOrder() throws IOException {
    assertThat(scores("vector", file("rows.jsonl", "{\"p\": {\"a\": 1, \"b\": 2}, \"c\": 3}")))
        .isEqualTo("{\"y\":[2.0,4.0,6.0]}\n");
  }

  @Test
  void aKeyInTwoObjectsIsNotGuessed() throws IOException {
    Path rows = file("rows.jsonl", "{\"a\": {\"index\": 1}, \"b\": {\"index\": 2}}");
    assertThat(refusal("lookup", rows)).contains("'a.index', 'b.index'", "--column index=");
  }
}
