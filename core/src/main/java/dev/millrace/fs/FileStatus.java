package dev.millrace.fs;

/**
 * What is known about a file or a directory.
 *
 * @param length a file's size in bytes
 * @param modifiedNanos when it last changed, in nanoseconds since 1970; 0 if that is not kept
 */
public record FileStatus(long length, long modifiedNanos, boolean isDirectory) {}
