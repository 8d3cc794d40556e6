/** What users implement to extend Millrace, such as an op of their own. */
@NullMarked
package dev.millrace.spi;

import org.jspecify.annotations.NullMarked;
