import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.data.CsvFormat;
import dev.millrace.data.Dataset;
import dev.millrace.features.Buckets;
import dev.millrace.features.Features;
import dev.millrace.features.Hashing;
import dev.millrace.features.Vocabulary;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.EarlyStopping;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Model;
import dev.millrace.nn.Optimizer;
import dev.millrace.nn.Score;
import dev.millrace.nn.Trainer;
import dev.millrace.types.MillraceException;

static final String USAGE =
    """
    Usage: examples/run churn [OUT] [--data FILE] [--label COLUMN] [--drop A,B] [--hash A,B] [--seed N]
      OUT      the folder for the model and the logs (default: a new temporary one)
      --data   a CSV file with a header (default: OUT/customers.csv is made up)
      --label  the column of yes and no, true and false, or 1 and 0 (default: the one named
               churn or churned, or else the last)
      --drop   columns that the model should not see, such as a customer's id
      --hash   columns of ids with many values, to be hashed and embedded
      --seed   decides the split, the first weights and the order of the rows (default 1)\
    """;

/** Trains on a table with strings and gaps. Writes OUT/logs, and OUT/model for raw columns. */
void main(String[] args) {
  try {
    run(Options.parse(args));
  } catch (IOException | IllegalArgumentException | MillraceException e) {
    System.err.println(e.getMessage());
    System.exit(1);
  }
}

void run(Options options) throws IOException {
  Path saved = options.out().resolve("model");
  if (Files.exists(saved)) {
    throw new IOException(saved + " exists already. Remove it, or name another folder.");
  }
  CsvFormat format =
      CsvFormat.withHeader()
          .strings(options.label())
          .strings(options.hashed().toArray(String[]::new))
          .strings(options.dropped().toArray(String[]::new))
          .inferColumns()
          .missing("NA", "N/A", "null", "?");
  Dataset.Split split =
      labelled(Dataset.csv(format, options.data()), options.label()).split(0.2, options.seed());
  Dataset training = split.training().cache();
  Dataset validation = split.validation().batch(1024).cache();

  Features features = features(training, options).adapt(training);
  var nn = Layers.seeded(options.seed());
  Model model =
      features.into(
          options.label(),
          nn.sequence(nn.dense(32).then(Tensor::relu), nn.dropout(0.2), nn.dense(1)));

  Trainer trainer =
      Trainer.of(model, Map.of(options.label(), Loss.binaryCrossEntropy()), Optimizer.adam(1e-3))
          .withScore("auc", Score.auc())
          .withClassWeights(balancing(training, options.label()))
          .withValidation(validation)
          .withEarlyStopping(EarlyStopping.highest("val_auc", 5))
          .withTensorBoard(options.out().resolve("logs"));
  trainer.fit(training.shuffle(100_000, options.seed()).batch(128), 50);
  double auc = trainer.evaluate(validation).get("auc");
  IO.println(String.format(Locale.ROOT, "validation AUC: %.4f", auc));

  Model scorer =
      Model.of((columns, _) ->
          Map.of("score", model.call(columns).get(options.label()).squeeze(1).sigmoid()));
  SavedModel.save(saved, scorer.trace(features.inputs()));
  IO.println("saved " + saved);
}

/** Numbers are both normalised and bucketed. A string that is rare counts as unknown. */
Features features(Dataset rows, Options options) {
  Features features = Features.seeded(options.seed());
  for (TensorSpec column : rows.elementSpec()) {
    String name = column.name();
    if (name.equals(options.label()) || options.dropped().contains(name)) {
      continue;
    }
    if (options.hashed().contains(name)) {
      features = features.embedded(name, Hashing.ofStrings(1000), 4);
    } else if (column.dtype() == FLOAT32) {
      features = features.numbers(name).oneHot(name, Buckets.quantiles(8));
    } else {
      features = features.oneHot(name, Vocabulary.ofStrings().withMaxSize(100).withMinCount(5));
    }
  }
  return features;
}

/** Turns the label into 1 or 0, and leaves out the rows that have none. */
Dataset labelled(Dataset rows, String label) {
  Set<String> texts = new TreeSet<>();
  for (var batch : rows.map(row -> row.get(label)).batch(1024)) {
    for (String text : batch.tensor().toTextArray()) {
      if (texts.add(text) && !text.matches("(?i)yes|no|true|false|[01](\\.0)?|")) {
        throw new IllegalArgumentException(
            "Column '%s' holds '%s', so it is no label.%n%s".formatted(label, text, USAGE));
      }
    }
  }
  Tensor yes = tensor(texts.stream().filter(t -> t.matches("(?i)[yt1].*")).toArray(String[]::new));
  return rows.filter(row -> row.get(label).notEqual(tensor("")))
      .map(row -> row.with(label, row.get(label).equal(yes).reduceAny().cast(FLOAT32)));
}

/** Returns the class weights by which those who stay and those who leave count the same in all. */
double[] balancing(Dataset rows, String label) {
  double all = 0;
  double left = 0;
  for (var batch : rows.batch(1024)) {
    all += batch.get(label).shape().dim(0);
    left += batch.get(label).reduceSum().toFloat();
  }
  if (left == 0 || left == all) {
    throw new IllegalArgumentException("All training rows have the same '" + label + "'.");
  }
  return new double[] {all / 2 / (all - left), all / 2 / left};
}

/** Writes 12,000 customers, about a fifth of whom leave. One field in twenty is empty. */
static void makeUpCustomers(Path file) throws IOException {
  var random = new Random(7);
  List<String> plans = List.of("monthly", "yearly", "two years");
  List<String> cities = List.of("Oslo", "Zürich", "\"Washington, D.C.\"", "Lagos", "東京", "Lima");
  double[] dealers = random.doubles(200, -0.8, 0.8).toArray();
  var lines =
      new ArrayList<>(List.of("customer,age,tenure,monthly,calls,plan,city,dealer,churned"));
  for (int i = 0; i < 12_000; i++) {
    int age = random.nextInt(18, 85);
    int tenure = (int) (24 * random.nextExponential());
    double monthly = Math.round(100 * Math.exp(random.nextGaussian(4, 0.4))) / 100.0;
    int calls = (int) (1.5 * random.nextExponential());
    int plan = random.nextInt(plans.size());
    int city = random.nextInt(cities.size());
    int dealer = random.nextInt(dealers.length);
    double risk = -2.2 + (age < 28 ? 1 : 0) - tenure / 30.0 + 0.4 * calls + 0.15 * city;
    risk += dealers[dealer] + (plan == 0 ? monthly / 40 : -0.5 * plan);
    var line = new StringJoiner(",").add("C" + (100_000 + i));
    Stream.of(age, tenure, monthly, calls, plans.get(plan), cities.get(city), "D" + dealer)
        .forEach(value -> line.add(random.nextInt(20) == 0 ? "" : value.toString()));
    lines.add(line.add(random.nextDouble() < 1 / (1 + Math.exp(-risk)) ? "yes" : "no").toString());
  }
  Files.createDirectories(file.getParent());
  Files.write(file, lines);
}

record Options(
    Path out, Path data, String label, List<String> dropped, List<String> hashed, long seed) {
  static Options parse(String[] args) throws IOException {
    Map<String, String> given = new HashMap<>();
    for (Iterator<String> words = List.of(args).iterator(); words.hasNext(); ) {
      String word = words.next();
      boolean isOption = word.matches("--(data|label|drop|hash|seed)") && words.hasNext();
      if ((!isOption && word.startsWith("-"))
          || given.put(isOption ? word : "OUT", isOption ? words.next() : word) != null
          || !given.getOrDefault("--seed", "1").matches("[0-9]{1,18}")) {
        throw new IllegalArgumentException(USAGE);
      }
    }
    Path out =
        given.containsKey("OUT") ? Path.of(given.get("OUT")) : Files.createTempDirectory("churn");
    Path data = Path.of(given.getOrDefault("--data", out.resolve("customers.csv").toString()));
    if (!given.containsKey("--data")) {
      makeUpCustomers(data);
      given.putIfAbsent("--drop", "customer");
      given.putIfAbsent("--hash", "dealer");
    }
    return new Options(
        out,
        data,
        given.containsKey("--label") ? given.get("--label") : usualLabel(data),
        names(given.get("--drop")),
        names(given.get("--hash")),
        Long.parseLong(given.getOrDefault("--seed", "1")));
  }

  private static String usualLabel(Path data) {
    List<String> header = CsvFormat.withHeader().header(data);
    return header.stream()
        .filter(name -> name.matches("(?i)churn(ed)?"))
        .findFirst()
        .orElse(header.getLast());
  }

  private static List<String> names(String list) {
    return list == null || list.isEmpty() ? List.of() : List.of(list.split(","));
  }
}
