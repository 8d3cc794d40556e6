package dev.millrace.kernel.data;

import dev.millrace.host.HostTensor;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a dataset. One thread uses it at a time; another stops it by cancelling its {@link
 * IterationContext}, which any wait or long loop must watch.
 *
 * <p>A Java loop that breaks closes nothing, so an iterator that is left alone should hold no file
 * and no thread: see {@link IntermittentInput} and {@link ReadAhead}.
 */
public interface ElementIterator extends AutoCloseable {
  /**
   * Returns the components of the next element, or null at the end and ever after. Nobody changes
   * the array or its tensors. After a failure, the next call goes on with what follows.
   */
  HostTensor @Nullable [] next();

  /** Writes the position, with that of the inputs. The pass can go on afterwards. */
  void save(StateWriter state);

  /**
   * Reads, in the same order, what {@link #save} wrote for the same pipeline. It is called at most
   * once, before any other method.
   */
  void restore(StateReader state);

  /** Stops any work, and closes the inputs. It may be called twice, and throws nothing. */
  @Override
  void close();
}
