/** Turns a graph into a plan: the passes, a file each, and the planner that orders their result. */
@NullMarked
package dev.millrace.compiler;

import org.jspecify.annotations.NullMarked;
