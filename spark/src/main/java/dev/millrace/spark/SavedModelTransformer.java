package dev.millrace.spark;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.rows.RowScorer;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.DefaultParamsWritable;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A stage of a Spark ML pipeline that feeds columns to a signature of a SavedModel, and appends its
 * outputs as columns. It carries a copy of the model, which Spark brings to the executors and which
 * is saved with the pipeline.
 *
 * {@snippet :
 * Dataset<Row> scored =
 *     SavedModelTransformer.of(Path.of("churn")).setInput("x", "features").transform(customers);
 * }
 */
public final class SavedModelTransformer extends Transformer implements DefaultParamsWritable {
  private static final long serialVersionUID = 1L;

  private final String uid;
  private final Param<String> signature;
  private final StringArrayParam tags;
  private final StringArrayParam inputNames;
  private final StringArrayParam inputCols;
  private final StringArrayParam outputNames;
  private final StringArrayParam outputCols;
  private final IntParam batchSize;
  private final Param<String> handleInvalid;
  private final Param<String> errorCol;
  private final BooleanParam binaryStrings;
  private @Nullable ModelArchive archive;

  /** Is for Spark, which copies and loads stages through it. Use {@link #of}. */
  public SavedModelTransformer(String uid) {
    this.uid = uid;
    signature = new Param<>(this, "signature", "the signature; empty for the default one");
    tags = new StringArrayParam(this, "tags", "the tags of the meta graph");
    inputNames = new StringArrayParam(this, "inputNames", "the input that each of inputCols fills");
    inputCols = new StringArrayParam(this, "inputCols", "the columns that fill inputNames");
    outputNames = new StringArrayParam(this, "outputNames", "the outputs to append; empty for all");
    outputCols = new StringArrayParam(this, "outputCols", "the column for each of outputNames");
    batchSize =
        new IntParam(
            this,
            "batchSize",
            "the most rows in a call; unless it is set, only rows proven independent share one",
            ParamValidators.gt(0));
    handleInvalid =
        new Param<>(
            this,
            "handleInvalid",
            "what becomes of a bad row: error, skip, or keep (with null outputs)",
            ParamValidators.inArray(List.of("error", "skip", "keep")));
    errorCol = new Param<>(this, "errorCol", "the column that says why a kept row is bad, if any");
    binaryStrings =
        new BooleanParam(this, "binaryStrings", "whether string outputs are appended as binary");
    for (StringArrayParam list : List.of(inputNames, inputCols, outputNames, outputCols)) {
      setDefault(list, new String[0]);
    }
    setDefault(signature, "");
    setDefault(batchSize, RowScorer.DEFAULT_BATCH_SIZE);
    setDefault(handleInvalid, "error");
    setDefault(errorCol, "");
    setDefault(binaryStrings, false);
  }

  /**
   * Returns a stage with a copy of a model, which later changes to its files do not affect.
   *
   * @param model a SavedModel's folder, on any file system that the driver reaches
   * @throws MillraceException if the files are missing or something else
   */
  public static SavedModelTransformer of(Path model) {
    return new SavedModelTransformer(Identifiable.randomUID("savedModel"))
        .with(ModelArchive.pack(model));
  }

  /** Returns the reader that Spark uses to load a saved stage. */
  public static MLReader<SavedModelTransformer> read() {
    return new SavedStage.Reader();
  }

  /** Loads a stage that {@link #save} has written. */
  public static SavedModelTransformer load(String path) {
    return read().load(path);
  }

  @Override
  public MLWriter write() {
    return new SavedStage.Writer(DefaultParamsWritable.super.write(), archive());
  }

  @Override
  public String uid() {
    return uid;
  }

  /** The signature. By default it is the only one, or else {@code serving_default}. */
  public Param<String> signature() {
    return signature;
  }

  /** The tags of the meta graph. By default it is the only one, or else {@code serve}. */
  public StringArrayParam tags() {
    return tags;
  }

  /** The input that each of {@link #inputCols} fills. */
  public StringArrayParam inputNames() {
    return inputNames;
  }

  /** The columns that {@link #setInput} has chosen. */
  public StringArrayParam inputCols() {
    return inputCols;
  }

  /** The outputs that {@link #setOutput} has chosen. */
  public StringArrayParam outputNames() {
    return outputNames;
  }

  /** The column for each of {@link #outputNames}. */
  public StringArrayParam outputCols() {
    return outputCols;
  }

  /**
   * The most rows in one call of the model. By default it is 256 if the graph proves that rows do
   * not affect each other, and otherwise 1. A size that is set is used without that proof.
   */
  public IntParam batchSize() {
    return batchSize;
  }

  /**
   * What becomes of a row with a null, a value that does not fit, or one that the model refuses:
   * {@code error} (the default) fails the job, {@code skip} drops the row, and {@code keep} gives
   * it null outputs.
   */
  public Param<String> handleInvalid() {
    return handleInvalid;
  }

  /** A further column with the reason why a kept row has no outputs. By default there is none. */
  public Param<String> errorCol() {
    return errorCol;
  }

  /** Whether string outputs become binary columns, as they must if they are not UTF-8. */
  public BooleanParam binaryStrings() {
    return binaryStrings;
  }

  /** Sets {@link #signature}. */
  @CanIgnoreReturnValue
  public SavedModelTransformer setSignature(String name) {
    return with(signature, name);
  }

  /** Sets {@link #tags}. */
  @CanIgnoreReturnValue
  public SavedModelTransformer setTags(String... names) {
    return with(tags, names.clone());
  }

  /**
   * Fills an input from one column, or from several with a single value each. An input that is not
   * named here takes the column of its own name.
   */
  @CanIgnoreReturnValue
  public SavedModelTransformer setInput(String input, String... columns) {
    require(columns.length > 0, "Input '%s' needs at least one column.", input);
    return withPairs(inputNames, inputCols, input, List.of(columns));
  }

  /**
   * Appends an output as this column. Once any is named here, only those are appended; until then,
   * all are, under their own names.
   */
  @CanIgnoreReturnValue
  public SavedModelTransformer setOutput(String output, String column) {
    return withPairs(outputNames, outputCols, output, List.of(column));
  }

  /** Sets {@link #batchSize}. */
  @CanIgnoreReturnValue
  public SavedModelTransformer setBatchSize(int rows) {
    return with(batchSize, rows);
  }

  /** Sets {@link #handleInvalid}. */
  @CanIgnoreReturnValue
  public SavedModelTransformer setHandleInvalid(String policy) {
    return with(handleInvalid, policy);
  }

  /** Sets {@link #errorCol}. */
  @CanIgnoreReturnValue
  public SavedModelTransformer setErrorCol(String column) {
    return with(errorCol, column);
  }

  /** Sets {@link #binaryStrings}. */
  @CanIgnoreReturnValue
  public SavedModelTransformer setBinaryStrings(boolean binary) {
    return with(binaryStrings, binary);
  }

  /**
   * Checks the columns against the signature, without loading the model's weights.
   *
   * @throws MillraceException with INVALID_ARGUMENT if one is missing, of a wrong type, or in the
   *     way
   */
  @Override
  public StructType transformSchema(StructType schema) {
    return plan(schema).schema();
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    ColumnPlan plan = plan(dataset.schema());
    var context = dataset.sparkSession().sparkContext();
    var scorer =
        new PartitionScorer(
            new ExecutorModel(archive().ship(context), chosenTags()),
            plan,
            isSet(batchSize) ? (Integer) getOrDefault(batchSize) : null,
            getOrDefault(handleInvalid),
            context.longAccumulator(uid + " bad rows"));
    Dataset<Row> scored = dataset.toDF().mapPartitions(scorer, Encoders.row(plan.schema()));
    return scored.schema().equals(plan.schema())
        ? scored
        : withMetadata(scored, plan.schema().fields());
  }

  /**
   * Restores what an encoder drops, such as a vector's size. Names may repeat, so it goes by
   * position.
   */
  private static Dataset<Row> withMetadata(Dataset<Row> rows, StructField[] fields) {
    var positions = new String[fields.length];
    var columns = new Column[fields.length];
    for (int i = 0; i < fields.length; i++) {
      positions[i] = "_" + i;
      columns[i] = new Column(positions[i]).as(fields[i].name(), fields[i].metadata());
    }
    return rows.toDF(positions).select(columns);
  }

  @Override
  public SavedModelTransformer copy(ParamMap extra) {
    return this.<SavedModelTransformer>defaultCopy(extra).with(archive());
  }

  private ColumnPlan plan(StructType schema) {
    return new ColumnPlanner(archive().signature(chosenTags(), getOrDefault(signature)), schema)
        .plan(
            pairs(inputNames, inputCols),
            pairs(outputNames, outputCols),
            getOrDefault(errorCol),
            (Boolean) getOrDefault(binaryStrings));
  }

  private @Nullable List<String> chosenTags() {
    return isSet(tags) ? List.of(getOrDefault(tags)) : null;
  }

  private Map<String, List<String>> pairs(StringArrayParam names, StringArrayParam columns) {
    String[] keys = getOrDefault(names);
    String[] values = getOrDefault(columns);
    require(
        keys.length == values.length, "%s and %s differ in length.", names.name(), columns.name());
    Map<String, List<String>> pairs = new LinkedHashMap<>();
    for (int i = 0; i < keys.length; i++) {
      pairs.computeIfAbsent(keys[i], _ -> new ArrayList<>()).add(values[i]);
    }
    return pairs;
  }

  private SavedModelTransformer withPairs(
      StringArrayParam names, StringArrayParam columns, String name, List<String> chosen) {
    Map<String, List<String>> pairs = pairs(names, columns);
    pairs.put(name, chosen);
    String[] keys =
        pairs.entrySet().stream()
            .flatMap(pair -> pair.getValue().stream().map(_ -> pair.getKey()))
            .toArray(String[]::new);
    return with(names, keys)
        .with(columns, pairs.values().stream().flatMap(List::stream).toArray(String[]::new));
  }

  private <T> SavedModelTransformer with(Param<T> param, T value) {
    set(param, value);
    return this;
  }

  SavedModelTransformer with(ModelArchive model) {
    archive = model;
    return this;
  }

  private ModelArchive archive() {
    if (archive == null) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "The stage %s has no model. Create it with SavedModelTransformer.of(path).", uid);
    }
    return archive;
  }
}
