package dev.millrace.serving;

/** The limits that {@link ModelRepository.Builder} describes. */
record QueueLimits(int calls, long bytes, long waitNanos) {}
