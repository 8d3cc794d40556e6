package dev.millrace.spi;

/**
 * A snapshot of the memory of one accelerator, in bytes, for the whole process.
 *
 * @param allocations how many blocks have been handed to tensors, reused ones included
 * @param inUse what tensors hold, including unreachable ones that have not been collected
 * @param peakInUse the most that tensors have held
 * @param largestAllocation the largest block that a tensor has held
 * @param reserved what has been taken from the device: in use, or pooled for reuse
 * @param peakReserved the most that has been taken from the device
 * @param limit the most that may be taken; {@link Long#MAX_VALUE} if there is no known limit
 */
public record MemoryStatistics(
    long allocations,
    long inUse,
    long peakInUse,
    long largestAllocation,
    long reserved,
    long peakReserved,
    long limit) {}
