/**
 * Fuzz targets for Millrace's readers. The fuzzer's bytes are a script of edits to a valid sample,
 * after which framing and checksums are made right again, so that inputs get past them.
 */
@NullMarked
package dev.millrace.fuzz;

import org.jspecify.annotations.NullMarked;
