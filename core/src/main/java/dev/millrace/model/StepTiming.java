package dev.millrace.model;

import dev.millrace.types.Shape;
import java.util.List;

/**
 * One run of one step of a compiled plan, as {@link ModelFunction#profile} reports it.
 *
 * @param name the node that the step came from
 * @param op its op; the name of one that the compiler made starts with an underscore
 * @param device the full name of the device that ran it
 * @param thread the id of the thread that ran it
 * @param inputShapes the shapes of its inputs
 * @param startNanos when it started, counted from the start of the call
 * @param nanos how long it took
 * @param selfNanos the part of that which was not spent in the steps of a function that it called
 * @param flops the multiplications and additions of a product or a convolution, by the textbook
 *     method; 0 for any other op
 */
public record StepTiming(
    String name,
    String op,
    String device,
    long thread,
    List<Shape> inputShapes,
    long startNanos,
    long nanos,
    long selfNanos,
    long flops) {}
