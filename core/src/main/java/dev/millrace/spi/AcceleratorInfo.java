package dev.millrace.spi;

/**
 * A snapshot of one accelerator.
 *
 * @param name its type and index, such as {@code OPENCL:0}
 * @param description what the hardware is
 * @param memory the state of its memory
 */
public record AcceleratorInfo(String name, String description, MemoryStatistics memory) {}
