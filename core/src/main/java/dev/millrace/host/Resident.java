package dev.millrace.host;

/**
 * The elements of a tensor while they are in an accelerator's memory. That memory is pooled as an
 * array is, and the host never writes to it.
 */
public abstract class Resident extends PooledBuffer {
  /** Returns the full name of the device. */
  public abstract String device();

  /** Returns the elements as an array of the exact length. The first call waits for the device. */
  protected abstract Object array();

  /** Returns the same elements for a variable, under a count of their own for any thread to use. */
  protected abstract Resident share();

  @Override
  public final boolean isWritable() {
    return false;
  }
}
