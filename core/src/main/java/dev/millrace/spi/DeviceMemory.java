package dev.millrace.spi;

/** A block of an {@link Accelerator}'s memory. Only that accelerator knows what is behind it. */
public interface DeviceMemory {}
