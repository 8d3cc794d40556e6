/**
 * The machinery behind {@code dev.millrace}: dispatch, executors and tracing. It is not exported;
 * later packages reach it through {@link dev.millrace.internal.Bridge}.
 */
@NullMarked
package dev.millrace.internal;

import org.jspecify.annotations.NullMarked;
