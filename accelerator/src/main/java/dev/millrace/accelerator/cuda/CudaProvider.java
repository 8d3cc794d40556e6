package dev.millrace.accelerator.cuda;

import dev.millrace.spi.Accelerator;
import dev.millrace.spi.AcceleratorProvider;
import java.util.List;

/** Provides NVIDIA's GPUs, in the order and with the selection of {@code CUDA_VISIBLE_DEVICES}. */
public final class CudaProvider implements AcceleratorProvider {
  /** Creates the provider, which loads nothing yet. */
  public CudaProvider() {}

  @Override
  public String type() {
    return "GPU";
  }

  @Override
  public List<Accelerator> accelerators() {
    Driver driver = Driver.load();
    List<Card> cards = Card.all(driver);
    Toolkit toolkit = Toolkit.load(new CudaSearch(), driver.majorVersion());
    return cards.stream().<Accelerator>map(card -> new CudaDevice(card, toolkit)).toList();
  }
}
