/**
 * Loops over primitive arrays, and the threads that share them. This is the only user of the Vector
 * API, and it knows no op. Each vector loop has a plain-Java twin behind the same interface.
 */
@NullMarked
package dev.millrace.simd;

import org.jspecify.annotations.NullMarked;
