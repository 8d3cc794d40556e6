package dev.millrace.bridge;

/**
 * Marks a {@code Trackable} that a checkpoint need not have. If its parent was saved without it, a
 * restore leaves its variables as they are, and so it does any slot that was not saved.
 */
public interface OptionalPart {}
