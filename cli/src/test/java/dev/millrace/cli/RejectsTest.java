package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Bad rows stop a run, are set aside, or have their blank cells filled. */
class RejectsTest extends ScoringFixture {
  private static final String HEADER = "id,unit_price,count,city\n";

  private Path csv(String text) throws IOException {
    return file("rows.csv", text);
  }

  private Path bad(String extension) {
    return folder.resolve("bad." + extension);
  }

  @Test
  void stoppingNamesBothWaysOn() throws IOException {
    for (Path rows :
        List.of(csv("id,index\n1,\n"), file("a.jsonl", "{\"index"), file("b.jsonl", "7"))) {
      assertThat(refusal("lookup", rows)).contains("--rejects FILE", "--fill COLUMN=VALUE");
    }
  }

  @Test
  void everyKindOfBadCsvRowIsSetAsideInOrder() throws IOException {
    String rows = "id,index\na,0\nb,\nc,x\nd,1,2\ne\nf,3\n\u00e9,1\ng,2\n";
    Path input = file("rows.csv", rows.getBytes(ISO_8859_1));
    Outcome outcome = run("lookup", input, "--keep=id", "--rejects", bad("csv"));
    assertThat(outcome.out()).isEqualTo("id,y\na,10\ng,30\n");
    assertThat(outcome.err()).contains("Scored 2 of 8 rows. Set 6 rows aside in " + bad("csv"));
    assertThat(Files.readString(bad("csv")))
        .matches(
            """
            \uFEFFrejected_at,rejected_because,id,index
            ".*rows.csv, row 3",column 'index': .* is missing.,b,
            ".*row 4",.*'x' is not a number.*,c,x
            ".*row 5",.*lies beyond.*,d,1,2
            ".*row 6",.*ends after 1 of 2.*,e
            ".*row 7",.*Gather.*,f,3
            ".*row 8",.*--encoding.*,\uFFFD,1
            """);
    Outcome again = run("lookup", bad("csv"), "--keep=id", "--rejects", bad("tsv"));
    assertThat(again.err()).contains("Scored 0 of 6 rows.");
    assertThat(Files.readString(bad("tsv")))
        .startsWith("\uFEFFrejected_at\trejected_because\tid\tindex\n");
  }

  @Test
  void mendedRejectsAreScoredByTheSameOptions() throws IOException {
    Path rows = csv("Title\na;b;c\n1;2,5;3\n4;?;6\n");
    Object[] options = {"--header-row=2", "--decimal=,", "--encoding=windows-1252"};
    var _ = scores("vector", rows, options[0], options[1], options[2], "--rejects", bad("csv"));
    Path mended = csv(Files.readString(bad("csv")).replace(";?;", ";0,5;"));
    assertThat(scores("vector", mended, options)).isEqualTo("y_0,y_1,y_2\n8.0,1.0,12.0\n");
  }

  @Test
  void textThatLostCharactersIsNotScoredUntilItIsRetyped() throws IOException {
    Path rows = file("rows.csv", "text\nMalm\u00f6\n".getBytes(ISO_8859_1));
    for (Path bad : List.of(bad("csv"), bad("jsonl"))) {
      var _ = scores("text", rows, "--rejects", bad);
      assertThat(refusal("text", bad, "--encoding=windows-1252")).contains("--rejects");
      Files.writeString(bad, Files.readString(bad).replace("\uFFFD", "o").replace("\\uFFFD", "o"));
      assertThat(scores("text", bad, "--output-format=csv")).isEqualTo("echo\nMalmo\n");
    }
  }

  @Test
  void lostCharactersAreReportedWhateverTheRowsFault() throws IOException {
    Path rows = file("rows.csv", "index,name\n,Zo\u00eb\n1,Zo\u00eb\n".getBytes(ISO_8859_1));
    assertThat(run("lookup", rows, "--rejects", bad("csv")).err())
        .contains("Scored 1 of 2", "In 1 row of " + bad("csv"), "--encoding windows-1252");
    assertThat(Files.readString(bad("csv"))).contains("is missing. Each \uFFFD in this row");
    assertThat(run("lookup", rows, "--rejects", bad("csv"), "--encoding=windows-1252").err())
        .doesNotContain("\uFFFD");
    assertThat(run("lookup", rows, "--fill=index=0", "--encoding=UTF-8").err())
        .containsOnlyOnce("is the first with \uFFFD");
  }

  @Test
  void jsonInAnotherEncodingThanTheNamedOneIsRefused() throws IOException {
    String row = "{\"text\":\"Malm\u00f6\"}\n";
    Path rows = file("rows.jsonl", row.getBytes(ISO_8859_1));
    assertThat(refusal("text", rows, "--encoding=UTF-8")).contains("line 1", "--encoding");
    assertThat(refusal("text", rows, "--encoding=ASCII")).contains("not text", "--encoding");
    assertThat(refusal("text", rows, "--encoding=ASCII", "--rejects", bad("jsonl")))
        .contains("not text");
    assertThat(scores("text", file("marked.jsonl", "\uFEFF" + row), "--encoding=UTF-8"))
        .isEqualTo(scores("text", rows, "--encoding=windows-1252"));
  }

  @Test
  void jsonRejectsKeepNanAndHalfASurrogatePair() throws IOException {
    String row = "{\"text\":NaN,\"note\":\"\u00e9\\uD83D\"}";
    var _ = scores("text", file("rows.jsonl", row), "--rejects", bad("jsonl"));
    assertThat(Files.readString(bad("jsonl"))).endsWith(":" + row + "}\n");
    assertThat(refusal("text", bad("jsonl"))).contains("cannot hold NaN");
  }

  @Test
  void formulasAreTextInTheRejectsAndComeBackAsTheyWere() throws IOException {
    var _ = scores("named", csv(HEADER + "'=a,,1,=1+1\n"), "--rejects", bad("csv"));
    assertThat(Files.readString(bad("csv"))).endsWith(",''=a,,1,'=1+1\n");
    assertThat(
            scores(
                "named", bad("csv"), "--keep=id", "--fill=unit_price=2", "--output-format=jsonl"))
        .isEqualTo("{\"id\":\"'=a\",\"place\":\"=1+1\",\"total\":2.0}\n");
  }

  @Test
  void aMalformedJsonLineCostsOnlyItself() throws IOException {
    List<String> broken =
        List.of(
            "{\"index\": 1",
            "{\"index\":",
            "{\"index\": 1,",
            "{\"note\": \"cut off",
            "{\"index\": 1} and more",
            "{\"index\": 1}}",
            "12 apples",
            "\0\0\0\0",
            "[",
            "{\"index\": 1, \"index\": 2}",
            "{\n  \"index\": 1,\n  oops\n}");
    for (String end : List.of("\n", "\r\n")) {
      for (String line : broken) {
        String text =
            String.join(
                end, "\uFEFF{\"index\":0}", "", line, "{\"index\":2}", line, "{\"index\":1}", "{}");
        for (Path rows :
            List.of(file("a.jsonl", text), file("b.jsonl", text.substring(1).getBytes(UTF_16)))) {
          String encoding = rows.endsWith("a.jsonl") ? "--batch-size=2" : "--encoding=UTF-16";
          Outcome outcome = run("lookup", rows, "--rejects", bad("jsonl"), encoding);
          assertThat(outcome.out()).as(line).isEqualTo("{\"y\":10}\n{\"y\":30}\n{\"y\":20}\n");
          assertThat(outcome.err()).contains("Scored 3 of 6 rows.", "1 blank line was");
          List<JsonNode> rejects = lines(bad("jsonl"));
          long length = line.lines().count();
          assertThat(rejects.stream().map(node -> node.get("rejected_at").asText()))
              .containsExactly(
                  rows + ", line 3",
                  rows + ", line " + (4 + length),
                  rows + ", line " + (5 + 2 * length));
          assertThat(rejects.get(1).get("rejected_text").asText()).isEqualTo(line);
        }
      }
    }
  }

  private static List<JsonNode> lines(Path file) throws IOException {
    return new ObjectMapper()
        .readerFor(JsonNode.class)
        .<JsonNode>readValues(file.toFile())
        .readAll();
  }

  @Test
  void jsonRejectsAreWholeAndCanBeMended() throws IOException {
    String text =
        "{\"index\":7,\"more\":{\"a\":[1]}}\n{\"index\":1\n{\"index\":0,\"city\":\"Malm\u00f6\"}\n";
    var _ =
        scores("lookup", file("rows.jsonl", text.getBytes(ISO_8859_1)), "--rejects", bad("jsonl"));
    List<JsonNode> rejects = lines(bad("jsonl"));
    assertThat(rejects.get(0).get("rejected_row"))
        .hasToString("{\"index\":7,\"more\":{\"a\":[1]}}");
    assertThat(new String(rejects.get(2).at("/rejected_text/b64").binaryValue(), ISO_8859_1))
        .endsWith("Malm\u00f6\"}");
    String mended = Files.readString(bad("jsonl")).replace(":7,", ":2,").replace(":1\"", ":1}\"");
    Outcome again = run("lookup", file("rows.jsonl", mended), "--rejects", bad("csv"));
    assertThat(again.out()).isEqualTo("{\"y\":30}\n{\"y\":20}\n");
    assertThat(again.err()).contains("Scored 2 of 3 rows.");
  }

  @Test
  void noRowOfALongFileIsLostOrCountedTwice() throws IOException {
    IntFunction<String> index = i -> i % 7 == 3 ? "" : i % 101 == 0 ? "9" : "1";
    var csv = new StringBuilder("id,index\n");
    var json = new StringBuilder();
    for (int i = 0; i < 6000; i++) {
      csv.append(i).append(',').append(index.apply(i)).append('\n');
      json.append("{\"id\":%d,\"index\":%s}\n".formatted(i, index.apply(i)));
    }
    List<Integer> good =
        IntStream.range(0, 6000).filter(i -> index.apply(i).equals("1")).boxed().toList();
    for (Path rows : List.of(csv(csv.toString()), file("rows.jsonl", json.toString()))) {
      String scores =
          scores("lookup", rows, "--keep=id", "--output-format=csv", "--rejects", bad("csv"));
      assertThat(scores.lines().skip(1)).isEqualTo(good.stream().map(i -> i + ",20").toList());
      assertThat(Files.readAllLines(bad("csv"))).hasSize(1 + 6000 - good.size());
    }
  }

  @Test
  void theRejectsAreAsSafeAsTheOutput() throws IOException {
    Path rows = csv("id,index\n1,\n2,\"open\n");
    Path link = Files.createSymbolicLink(folder.resolve("link.csv"), rows);
    Path output = folder.resolve("scores.csv");
    for (Path rejects : List.of(rows, link, output, bad("tfrecord"))) {
      assertThat(run("lookup", rows, "--output", output, "--rejects", rejects).code()).isEqualTo(2);
    }
    Path old = file("bad.csv", "old");
    assertThat(refusal("lookup", rows, "--rejects", old)).contains("quote", "cannot be set aside");
    assertThat(old).hasContent("old");
    assertThat(run("lookup", csv("index\n1\n"), "--rejects", old).err()).contains("no rows aside");
    assertThat(old).hasContent("\uFEFFrejected_at,rejected_because,index");
  }

  @Test
  void blankCellsAreFilledAndCounted() throws IOException {
    Path rows = csv("id;Unit Price;count;city\n1;;2;\n2;0,25; ;Oslo\n3;1;4;Rome\n");
    Outcome outcome =
        run(
            "named",
            rows,
            "--keep=count",
            "--fill=unit_price=1.5",
            "--fill=count=8",
            "--fill=city=?");
    assertThat(outcome.out()).isEqualTo("count,place,total\n2,?,3.0\n ,Oslo,2.0\n4,Rome,4.0\n");
    assertThat(outcome.err()).contains("Scored 3 of 3 rows. Filled 3 cells in 2 rows.");
    assertThat(scores("vector", file("a.jsonl", "{\"x\":null}\n{}\n"), "--fill=x=[1,2,3]"))
        .isEqualTo("{\"y\":[2.0,4.0,6.0]}\n".repeat(2));
    assertThat(scores("text", file("a.jsonl", "\"\"\nnull\n"), "--fill=value=a"))
        .isEqualTo("{\"echo\":\"\"}\n{\"echo\":\"a\"}\n");
  }

  @Test
  void aNaNAmongStringsIsAGap() throws IOException {
    assertThat(scores("text", file("a.jsonl", "{\"text\":NaN}\n"), "--fill=text=a"))
        .isEqualTo("{\"echo\":\"a\"}\n");
  }

  @Test
  void halfACharacterMakesARowBad() throws IOException {
    Path rows =
        file(
            "a.jsonl",
            """
            {"text":"\\ud83d\\ude00","tags":["a"]}
            {"text":"b\\ud83d","tags":["b"]}
            {"text":"c","tags":["\\ude00"]}
            """);
    assertThat(refusal("text", rows)).contains("line 2, column 'text'", "half of a character");
    Outcome outcome = run("text", rows, "--keep=tags", "--rejects", bad("jsonl"));
    assertThat(outcome.out()).isEqualTo("{\"tags\":[\"a\"],\"echo\":\"😀\"}\n");
    assertThat(lines(bad("jsonl")))
        .map(line -> line.at("/rejected_row/text").asText())
        .containsExactly("b\ud83d", "c");
  }

  @Test
  void parquetNullsAreFilledOrSetAside() throws IOException {
    String json = "{\"id\":0,\"u\":{\"n\":1}}\n{\"id\":1,\"u\":{}}\n{\"id\":2,\"u\":{\"n\":9}}\n";
    Path rows = folder.resolve("rows.parquet");
    var _ =
        scores(
            "lookup",
            file("rows.jsonl", json),
            "--column=index=id",
            "--keep=id,index=u.n",
            "--output",
            rows);
    Outcome outcome = run("lookup", rows, "--keep=id", "--fill=index=0", "--rejects", bad("jsonl"));
    assertThat(outcome.out()).isEqualTo("{\"id\":0,\"y\":20}\n{\"id\":1,\"y\":10}\n");
    assertThat(outcome.err()).contains("Scored 2 of 3 rows. Filled 1 cell in 1 row.");
    assertThat(lines(bad("jsonl")).getFirst().get("rejected_row"))
        .hasToString("{\"id\":2,\"index\":9,\"y\":30}");
  }

  @Test
  void aFillIsCheckedBeforeTheRun() throws IOException {
    Path rows = csv(HEADER + "1,1,1,Oslo\n");
    assertThat(refusal("named", rows, "--fill=count=1.5")).contains("--fill", "cannot hold 1.5");
    assertThat(refusal("named", rows, "--fill=count=")).contains("--fill", "missing");
    assertThat(refusal("named", rows, "--fill=cont=1")).contains("no column 'cont'");
    assertThat(refusal("named", rows, "--fill=id=1")).contains("no input takes");
    assertThat(refusal("named", rows, "--fill=count=1", "--fill=Count=2")).contains("twice");
    assertThat(run("named", rows, "--fill=count").code()).isEqualTo(2);
  }
}
