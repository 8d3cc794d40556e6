package dev.millrace.kernel.data;

/** An iterator over one other. By itself it has no state but that one's. */
public abstract class Stage implements ElementIterator {
  protected final ElementIterator source;

  protected Stage(ElementIterator source) {
    this.source = source;
  }

  @Override
  public void save(StateWriter state) {
    source.save(state);
  }

  @Override
  public void restore(StateReader state) {
    source.restore(state);
  }

  @Override
  public void close() {
    source.close();
  }
}
