/** Decoding, resizing and transforming images, and selecting boxes. */
@NullMarked
package dev.millrace.kernel.image;

import org.jspecify.annotations.NullMarked;
