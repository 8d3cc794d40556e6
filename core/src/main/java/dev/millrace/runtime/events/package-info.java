/**
 * Events for Java Flight Recorder. Their classes are loaded only once the recorder has started, so
 * a runtime without the module {@code jdk.jfr} runs, and a process that never records pays nothing.
 */
@NullMarked
package dev.millrace.runtime.events;

import org.jspecify.annotations.NullMarked;
