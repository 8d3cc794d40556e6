package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.atomic.AtomicFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads the files of tools/write_parquet_fixtures.py, which pyarrow and Spark wrote. */
class ParquetScoringTest extends ScoringFixture {
  private static final Path FILES = Path.of("src/test/resources/parquet");
  private static final Path TYPES = FILES.resolve("types.parquet");

  /** Returns the kept cells of each row, which must be the same after a copy to Parquet. */
  private List<String> kept(String signature, Path rows, String columns) {
    String direct = scores(signature, rows, "--keep", columns);
    Path copy = folder.resolve("copy.parquet");
    String input = signature.equals("lookup") ? "index" : "x";
    scores(signature, rows, "--keep", columns + "," + input, "--output", copy);
    assertThat(scores(signature, copy, "--keep", columns)).isEqualTo(direct);
    return direct.lines().map(line -> line.substring(1, line.lastIndexOf(",\"y\":"))).toList();
  }

  private void assertKept(String column, String first, String third) {
    String key = "\"" + column + "\":";
    assertThat(kept("vector", TYPES, column))
        .containsExactly(
            key + first.replace('\'', '"'), key + "null", key + third.replace('\'', '"'));
  }

  @Test
  void numbersKeepTheirValues() {
    assertKept("flag", "true", "false");
    assertKept("i8", "-128", "127");
    assertKept("i64", "9223372036854775807", "-9223372036854775808");
    assertKept("u32", "4294967295", "1");
    assertKept("u64", "18446744073709551615", "1");
    assertKept("f16", "1.5", "-0.25");
    assertKept("f64", "0.1", "1.0E300");
    assertKept("price", "-12.50", "0.07");
    assertKept("serial", "10000000000000000000000000", "3");
  }

  @Test
  void stringsAndTimesBecomeText() {
    assertKept("text", "'Zürich'", "''");
    assertKept("bytes", "{'b64':'/wA='}", "'plain'");
    assertKept(
        "key", "'80000000-0000-0000-0000-000000000005'", "'00000000-0000-0000-0000-000000000000'");
    assertKept("day", "'2024-02-29'", "'1969-12-31'");
    assertKept("clock", "'12:30:00.123456'", "'00:00:00'");
    assertKept("local", "'2024-02-29T12:30:00.123456'", "'1960-01-01T00:00:00'");
    assertKept("instant", "'1969-12-31T23:59:59.999Z'", "'2023-11-14T22:13:20Z'");
  }

  @Test
  void nestedValuesKeepTheirNulls() {
    assertKept("nothing", "null", "null");
    assertKept("ragged", "[[1],null,[],[2,null]]", "[]");
    assertKept("items", "[{'name':'a','sizes':[1,2]},null]", "[{'name':null,'sizes':null}]");
    assertKept("counts", "{'a':1,'b':null}", "{}");
    assertKept("place.at.x", "2.5", "null");
  }

  @Test
  void columnsFillInputs() throws IOException {
    assertThat(scores("matrix", TYPES, "--column=x=matrix").lines())
        .endsWith("{\"y\":[[4.0,2.0],[4.0,6.0]]}");
    assertThat(scores("text", TYPES, "--column=text=id", "--output-format=csv"))
        .isEqualTo("echo\n0\n1\n2\n");
    assertThat(refusal("vector", TYPES, "--column=x=f16,price,u8"))
        .contains("row 2, column 'f16'", "is missing");
    assertThat(refusal("lookup", TYPES, "--column=index=f32")).contains("cannot hold 0.5");
    assertThat(refusal("lookup", TYPES, "--column=index=day")).contains("is not a number");
  }

  @ParameterizedTest
  @ValueSource(strings = {"snappy", "gzip", "zstd", "lz4", "brotli", "checksums", "version2"})
  void everyLayoutHasTheSameRows(String layout) {
    List<String> texts = List.of("Zürich", "", "", "007");
    List<String> others = List.of("true,0.1", ",", "false,1.0E300");
    String expected =
        IntStream.range(0, 60)
            .mapToObj(i ->
                "%d,%s,%s,%d.0,%d.0,%d.0\n"
                    .formatted(i, texts.get(i % 4), others.get(i % 3), 3 * i, 3 * i + 1, 3 * i + 2))
            .collect(Collectors.joining("", "id,text,flag,f64,y_0,y_1,y_2\n", ""));
    Path rows = FILES.resolve("layouts/" + layout + ".parquet");
    assertThat(scores("vector", rows, "--keep=id,text,flag,f64", "--output-format=csv"))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"spark", "spark-legacy"})
  void sparksFoldersAreRead(String name) {
    Path rows = FILES.resolve(name);
    assertThat(kept("vector", rows, "id,half,region,price,serial,instant"))
        .map(line -> line.replaceAll("\"\\w+\":|\"", ""))
        .containsExactlyInAnyOrder(
            "0,0,a/b c+d,-1.00,0.0000,1969-12-31T23:59:59.999999Z",
            "1,1,plain,-0.75,1.0000,1970-01-01T00:00:01Z",
            "2,0,null,-0.50,2.0000,1970-01-01T00:00:02.000001Z",
            "3,1,a/b c+d,-0.25,3.0000,1970-01-01T00:00:03.000002Z");
    assertThat(kept("vector", rows, "ragged,items,counts,vector"))
        .map(line -> line.replaceAll("\"", ""))
        .contains(
            "ragged:[[1,null],[]],items:[{name:a}],counts:{a:0},vector:[0.0,0.0,0.0]",
            "ragged:null,items:[{name:a}],counts:{a:1},vector:[1.0,0.0,1.0]");
    assertThat(scores("vector", rows, "--column=x=vector")).isEqualTo(scores("vector", rows));
  }

  @Test
  void aPatternChoosesParts() {
    Path pattern = Path.of(FILES + "/spark/half=1/*/*.parquet");
    assertThat(scores("vector", pattern, "--keep=id,region", "--output-format=csv"))
        .isEqualTo("id,region,y_0,y_1,y_2\n3,a/b c+d,6.0,0.0,2.0\n1,plain,2.0,0.0,2.0\n");
  }

  @Test
  void nullsAreFilledOrSetAside() throws IOException {
    Path rejects = folder.resolve("rejects.csv");
    Path rows = FILES.resolve("pandas.parquet");
    assertThat(scores("vector", rows, "--rejects", rejects)).isEqualTo("{\"y\":[2.0,4.0,6.0]}\n");
    assertThat(Files.readString(rejects)).contains("row 2").endsWith(",4,5,\n");
    assertThat(scores("vector", rows, "--fill=c=9")).endsWith("{\"y\":[8.0,10.0,18.0]}\n");
  }

  @Test
  void partsMayDifferInTheirColumns() throws IOException {
    Path rows = FILES.resolve("changed");
    assertThat(scores("lookup", rows, "--keep=code,size,note", "--output-format=csv"))
        .isEqualTo("code,size,note,y\na,1,,10\n5,0.5,new,30\n");
    Path copy = folder.resolve("copy.parquet");
    scores("lookup", rows, "--keep=index,size,note", "--output", copy);
    assertThat(scores("lookup", copy, "--keep=size,note", "--output-format=csv"))
        .isEqualTo("size,note,y\n1.0,,10\n0.5,new,30\n");
    assertThat(run("lookup", rows, "--keep=code", "--output", copy).err())
        .contains("Column 'code' has another type in", "part.10.parquet");
  }

  @Test
  void theIndexOfPandasIsAColumnOnlyIfItIsNamed() {
    Path rows = FILES.resolve("pandas.parquet");
    assertThat(scores("open", rows, "--keep=c").lines()).startsWith("{\"c\":3.0,\"y\":[2.0,4.0]}");
    assertThat(scores("open", rows, "--keep=c,id=__index_level_0__")).contains("\"id\":7");
  }

  @Test
  void otherFormatsAreWrittenInTheTypesOfTheirFirstRows() throws IOException {
    Path copy = folder.resolve("copy.parquet");
    String json =
        """
        {"index":0,"n":1,"real":2.5,"tags":["a",null],"odd":{"k":1},"raw":{"b64":"/w=="}}
        {"index":1,"n":null,"real":3,"tags":[],"odd":7,"raw":"text"}
        """;
    scores("lookup", file("a.jsonl", json), "--keep=index,n,real,tags,odd,raw", "--output", copy);
    assertThat(scores("lookup", copy, "--keep=n,real,tags,odd,raw,old=y"))
        .isEqualTo(
            """
            {"n":1,"real":2.5,"tags":["a",null],"odd":"{\\"k\\":1}","raw":{"b64":"/w=="},"old":10,"y":10}
            {"n":null,"real":3.0,"tags":[],"odd":"7","raw":"text","old":20,"y":20}
            """);
    scores("matrix", file("a.csv", "id,a,b,c,d\n007,1,2,3,4\n"), "--keep=id", "--output", copy);
    assertThat(scores("matrix", copy, "--keep=id", "--column=x=y"))
        .isEqualTo("{\"id\":\"007\",\"y\":[[4.0,8.0],[12.0,16.0]]}\n");
    Path late =
        file("b.jsonl", "{\"index\":0,\"n\":1}\n".repeat(300) + "{\"index\":0,\"n\":1.5}\n");
    assertThat(run("lookup", late, "--keep=n", "--output", copy).err())
        .contains("line 301", "'n' is written as INT64", "cannot hold 1.5");
  }

  @Test
  void manyPagesAndRowGroupsAreWritten() throws IOException {
    String rows =
        IntStream.range(0, 40_000)
            .mapToObj(i -> (i < 20_000 ? i % 10 : i) + "z".repeat(900) + "\n")
            .collect(Collectors.joining());
    Path copy = folder.resolve("copy.parquet");
    scores("text", file("rows.csv", "text\n" + rows), "--output", copy);
    assertThat(scores("text", copy, "--column=text=echo", "--output-format=csv"))
        .isEqualTo("echo\n" + rows);
  }

  @Test
  void aFileWithoutRowsKeepsItsColumns() throws IOException {
    Path copy = folder.resolve("copy.parquet");
    scores("lookup", file("rows.csv", "id,index\n"), "--keep=id,index", "--output", copy);
    assertThat(scores("lookup", copy, "--keep=id", "--output-format=csv")).isEqualTo("id,y\n");
    assertThat(refusal("lookup", copy, "--keep=name")).contains("has no column 'name'");
  }

  @Test
  void anyFileSystemWillDo() {
    Path remote = Schemes.path("ram://parquet");
    AtomicFolder.copy(FILES.resolve("spark"), remote.resolve("rows"));
    try {
      scores("vector", remote.resolve("rows"), "--keep=x", "--output=ram://parquet/a.parquet");
      assertThat(scores("vector", remote.resolve("a.parquet")))
          .isEqualTo(scores("vector", FILES.resolve("spark")));
    } finally {
      FileOps.deleteTree(remote).orThrow();
    }
  }

  @Test
  void damageIsNamed() throws IOException {
    byte[] whole = Files.readAllBytes(FILES.resolve("layouts/checksums.parquet"));
    assertThat(refusal("vector", file("a.parquet", Arrays.copyOf(whole, whole.length - 1))))
        .contains("a.parquet is cut short");
    assertThat(refusal("vector", file("a.parquet", "x\n1\n"))).contains("is not a Parquet file");
    assertThat(refusal("vector", file("a.parquet", ""))).contains("empty");
    byte[] huge = whole.clone();
    ByteBuffer.wrap(huge).order(ByteOrder.LITTLE_ENDIAN).putInt(whole.length - 8, 1 << 30);
    assertThat(refusal("vector", file("a.parquet", huge))).contains("damaged in its metadata");

    whole[100] ^= 1;
    Path flipped = file("a.parquet", whole);
    assertThat(refusal("vector", flipped, "--keep=id"))
        .contains("a.parquet is damaged in column 'id': a page fails its checksum");
    assertThat(
            refusal("vector", flipped, "--column=x=id,id,id", "--rejects", folder.resolve("r.csv")))
        .endsWith("a page fails its checksum.");
    assertThat(scores("vector", flipped)).as("without reading that column").hasLineCount(60);
  }

  @Test
  void damageInAPartThatIsReadAheadIsNamed() throws IOException {
    byte[] part = Files.readAllBytes(FILES.resolve("layouts/checksums.parquet"));
    Path table = Files.createDirectory(folder.resolve("table.parquet"));
    for (int i = 0; i < 4; i++) {
      Files.write(table.resolve(i + ".parquet"), part);
    }
    assertThat(scores("vector", table, "--column=x=id,id,id", "--keep=text"))
        .isEqualTo(
            scores("vector", table.resolve("0.parquet"), "--column=x=id,id,id", "--keep=text")
                .repeat(4));

    part[100] ^= 1;
    Files.write(table.resolve("3.parquet"), part);
    assertThat(refusal("vector", table, "--column=x=id,id,id"))
        .contains("3.parquet is damaged in column 'id': a page fails its checksum");
  }

  @Test
  void whatIsNoTableIsRefused() throws IOException {
    Path table = Files.createDirectory(folder.resolve("table.parquet"));
    assertThat(refusal("vector", table)).contains("no Parquet files");
    Files.copy(TYPES, table.resolve("part-0.parquet"));
    assertThat(run("vector", table, "--output", table.resolve("scores.parquet")).err())
        .contains("--output");
    Files.createDirectory(table.resolve("_delta_log"));
    assertThat(refusal("vector", table)).contains("Delta Lake");
    assertThat(run("vector", TYPES, "--output-format=parquet").err()).contains("needs --output");
    assertThat(refusal("vector", Path.of("-"), "--input-format=parquet")).contains("stdin");
  }
}
