package dev.millrace.serving;

/**
 * The limits that {@link ModelRepository.Builder} describes.
 *
 * @param isStrict whether even the quickest calls count against the concurrency
 */
record QueueLimits(int concurrency, boolean isStrict, int calls, long bytes, long waitNanos) {}
