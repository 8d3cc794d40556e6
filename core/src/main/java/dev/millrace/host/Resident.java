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

  /** Returns the same elements under a count of their own, which another thread may use. */
  protected abstract Resident share();

  @Override
  public final boolean isWritable() {
    return false;
  }
}
