/** The vocabulary that everything shares: element types, shapes, errors and cancellation. */
@NullMarked
package dev.millrace.types;

import org.jspecify.annotations.NullMarked;
