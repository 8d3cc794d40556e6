/** What the file layer shares with the packages that use {@code java.nio} directly. */
@NullMarked
package dev.millrace.fs.internal;

import org.jspecify.annotations.NullMarked;
