package com.example.digits;

import dev.millrace.fs.Schemes;
import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ServedModel;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** A web service that reads drawings of digits. It starts only once its model is warm. */
@SpringBootApplication
public class DigitsService {
  public static void main(String[] args) {
    SpringApplication.run(DigitsService.class, args);
  }

  /** Spring closes this on shutdown, which finishes the calls that it has taken. */
  @Bean
  ModelRepository models(MeterRegistry meters) {
    return ModelRepository.builder().metrics(meters).build();
  }

  @Bean
  ServedModel digits(ModelRepository models, @Value("${digits.base}") String base) {
    return models.watch("digits", Schemes.path(base)).withTimeout(Duration.ofSeconds(2));
  }
}
