/**
 * The {@code s3://} file system. Having this module on the class path is enough to use it; {@link
 * dev.millrace.s3.S3Driver} is for settings that do not come from the environment.
 */
@NullMarked
package dev.millrace.s3;

import org.jspecify.annotations.NullMarked;
