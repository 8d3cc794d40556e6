/** The service by which core finds {@code s3://}. */
@NullMarked
package dev.millrace.s3.internal;

import org.jspecify.annotations.NullMarked;
