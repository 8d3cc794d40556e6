import static org.apache.spark.sql.functions.expr;

import dev.millrace.spark.SavedModelTransformer;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

// Has Spark read smudged drawings of a 3 and a 7 with the model in examples/digits, and compares
// its
// scores with those of `millrace run`. Usage: examples/run spark, which starts two executor JVMs.

static final int ROWS = 4000;
static final int PARTITIONS = 8;
static final double TOLERANCE = 1e-6;
static final String[] PIXELS =
    IntStream.range(0, 64).mapToObj(i -> "pixels_" + i).toArray(String[]::new);

void main() throws IOException, InterruptedException {
  Path source = Path.of(System.getProperty("jdk.launcher.sourcefile", "examples/Spark.java"));
  Path digits = source.toAbsolutePath().resolveSibling("digits");
  Path table = writeTable(digits);
  List<Row> scores;
  Set<String> executors = ConcurrentHashMap.newKeySet();
  try (SparkSession spark = SparkSession.builder().appName("digits").getOrCreate()) {
    spark.sparkContext().addSparkListener(recorder(executors));
    String schema = "id INT, " + String.join(" FLOAT, ", PIXELS) + " FLOAT";
    Dataset<Row> drawings =
        spark.read().schema(schema).option("header", true).csv(table.toString());

    Dataset<Row> scored =
        SavedModelTransformer.of(digits.resolve("model"))
            .setSignature("pixels")
            .setInput("pixels", PIXELS)
            .transform(drawings.repartition(PARTITIONS));

    var digit = expr("array_position(probabilities, array_max(probabilities)) - 1").as("digit");
    scores = scored.select(expr("id"), digit, expr("probabilities")).collectAsList();
  }
  IO.println("Spark scored %,d rows on %d executors.".formatted(scores.size(), executors.size()));
  IO.println(
      "Digits read: "
          + scores.stream()
              .collect(
                  Collectors.groupingBy(
                      row -> row.getLong(1), TreeMap::new, Collectors.counting())));
  compare(scores, millraceRun(digits, table));
}

/** Writes the two drawings in turn, with some noise in each pixel. */
Path writeTable(Path digits) throws IOException {
  List<String> drawings =
      List.of(
          Files.readString(digits.resolve("three.txt")),
          Files.readString(digits.resolve("seven.txt")));
  var random = new Random(1);
  List<String> lines = new ArrayList<>(List.of("id," + String.join(",", PIXELS)));
  for (int id = 0; id < ROWS; id++) {
    var line = new StringBuilder().append(id);
    for (int shade : drawings.get(id % 2).chars().map(".:+#"::indexOf).toArray()) {
      if (shade >= 0) {
        line.append(',').append(shade / 4f + random.nextFloat() / 4);
      }
    }
    lines.add(line.toString());
  }
  Path table = Files.createTempFile("drawings", ".csv");
  table.toFile().deleteOnExit();
  return Files.write(table, lines);
}

SparkListener recorder(Set<String> executors) {
  return new SparkListener() {
    @Override
    public void onTaskEnd(SparkListenerTaskEnd end) {
      executors.add(end.taskInfo().executorId());
    }
  };
}

/** Returns the lines that the command prints below its header. */
List<String> millraceRun(Path digits, Path table) throws IOException, InterruptedException {
  String command = digits.resolve("../../millrace").normalize().toString();
  Process process =
      new ProcessBuilder(
              command, "run", digits + "/model", "--signature=pixels", "--inputs=" + table)
          .redirectError(ProcessBuilder.Redirect.INHERIT)
          .start();
  List<String> lines = process.inputReader().lines().skip(1).toList();
  if (process.waitFor() != 0) {
    throw new IllegalStateException("millrace run failed.");
  }
  return lines;
}

void compare(List<Row> scores, List<String> lines) {
  double worst = 0;
  for (Row row : scores) {
    List<Float> probabilities = row.getList(2);
    String[] cells = lines.get(row.getInt(0)).split(",", -1);
    for (int i = 0; i < cells.length; i++) {
      worst = Math.max(worst, Math.abs(probabilities.get(i) - Float.parseFloat(cells[i])));
    }
  }
  long ids = scores.stream().map(row -> row.getInt(0)).distinct().count();
  if (ids != ROWS || scores.size() != ROWS || !(worst <= TOLERANCE)) {
    throw new IllegalStateException("Spark and millrace run disagree, by up to " + worst);
  }
  IO.println("`millrace run` gives the same scores. The largest difference is " + worst + ".");
}
