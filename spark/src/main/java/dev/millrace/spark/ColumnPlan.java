package dev.millrace.spark;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructType;

/**
 * What a task needs to know to score rows.
 *
 * @param inputs the positions of the columns of each input that has some
 * @param outputs the outputs to append, in order
 * @param schema that of the result: the given columns, the outputs, and perhaps a bad row's reason
 */
record ColumnPlan(
    String signature, Map<String, List<Integer>> inputs, List<String> outputs, StructType schema)
    implements Serializable {}
