/**
 * Files by name, wherever they are. {@link dev.millrace.fs.Schemes} turns a name such as {@code
 * s3://bucket/key} into a {@link java.nio.file.Path}, {@link dev.millrace.fs.FileOps} works on any
 * path by one set of rules, and a {@link dev.millrace.fs.FileDriver} adds a scheme.
 */
@NullMarked
package dev.millrace.fs;

import org.jspecify.annotations.NullMarked;
