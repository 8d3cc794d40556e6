package dev.millrace.nn.scores;

import dev.millrace.Tensor;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A loss or a score, as functions of labels and predictions.
 *
 * @param ofBatch gives a scalar
 * @param values gives what that is the mean of, or throws
 * @param totals what to add up over a pass, or null to take the mean of the batches' scores
 * @param isWeighted whether the totals count each example by its weight
 */
public record Measure(
    BinaryOperator<Tensor> ofBatch,
    BinaryOperator<Tensor> values,
    @Nullable Totals totals,
    boolean isWeighted) {}
