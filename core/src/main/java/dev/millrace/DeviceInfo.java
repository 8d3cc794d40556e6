package dev.millrace;

/**
 * A snapshot of one device of a context.
 *
 * @param name its full name
 * @param type its kind, such as {@code CPU}
 * @param memoryLimit the most bytes that it can hold; CPU devices share the Java heap
 * @param incarnation a number that differs each time that a device of this name is created
 */
public record DeviceInfo(String name, String type, long memoryLimit, long incarnation) {}
