/**
 * What a CPU kernel is, the registry of them, and the shape arithmetic and data movement that op
 * families share. Each family of ops has a package below this one.
 */
@NullMarked
package dev.millrace.kernel;

import org.jspecify.annotations.NullMarked;
