package dev.millrace.cluster.client;

import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.graph.DeviceName;
import dev.millrace.kernel.FileAccess;
import java.time.Duration;

/**
 * How a client joins a cluster.
 *
 * @param self the client's own task
 * @param address where it listens, unless the cluster's definition says
 * @param connectTimeout how long connecting or updating may take
 * @param keepAlive how long workers keep the tensors of a silent client; zero for ever
 * @param memoryBudget how much workers may newly hold before unreachable handles are looked for
 */
public record ClientOptions(
    DeviceName self,
    Address address,
    Transport transport,
    FileAccess files,
    Duration connectTimeout,
    boolean failsFast,
    Duration keepAlive,
    boolean isIsolated,
    long memoryBudget) {}
