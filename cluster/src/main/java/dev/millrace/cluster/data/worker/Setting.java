package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.data.DispatcherLink;
import dev.millrace.runtime.EngineOptions;
import java.time.Duration;

/**
 * What all of a worker's tasks and streams have in common.
 *
 * @param address by which the others know the worker
 * @param commitInterval the longest that a chunk stays open
 * @param report has the next heartbeat sent at once
 */
record Setting(
    String address,
    DispatcherLink dispatcher,
    EngineOptions engine,
    Duration commitInterval,
    Runnable report) {}
