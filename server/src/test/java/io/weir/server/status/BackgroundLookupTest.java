package io.weir.server.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.task.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackgroundLookupTest {
    @Test
    void aStoreThatHangsIsAskedOnceAndLaterQuestionsShareOneFreshAttempt() throws Exception {
        AtomicInteger attempts = new AtomicInteger();
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch thaw = new CountDownLatch(1);
        BackgroundLookup<Integer> lookup = new BackgroundLookup<>(Scheduler.threads("test", 4), () -> {
            int attempt = attempts.incrementAndGet();
            started.countDown();
            thaw.await();
            return attempt;
        });

        CompletableFuture<Integer> first = lookup.ask();
        started.await();
        List<CompletableFuture<Integer>> later =
                Stream.generate(lookup::ask).limit(1000).toList();
        assertThat(new Deadline(Duration.ZERO).await(first))
                .isEqualTo(new Deadline.Answer<>(null, "no answer within 0 s", true, false));

        thaw.countDown();
        assertThat(first.get()).isEqualTo(1);
        assertThat(later).allMatch(answer -> answer.join() == 2);
        assertThat(attempts).hasValue(2);
    }
}
