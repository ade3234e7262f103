package io.weir.server.upkeep;

import io.grpc.stub.ServerCallStreamObserver;
import io.weir.lake.task.Pause;
import io.weir.upkeep.TopicUpkeep;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One call of the upkeep service, while its work goes on. */
final class UpkeepCall<A> {
    private static final long LOOK_AGAIN_MILLIS = 200;

    final TopicUpkeep topic;
    private final ServerCallStreamObserver<A> responses;
    private long nextSend = System.nanoTime();

    UpkeepCall(TopicUpkeep topic, ServerCallStreamObserver<A> responses) {
        this.topic = topic;
        this.responses = responses;
    }

    void send(A response) {
        responses.onNext(response);
    }

    /** A caller that does not read misses some, so that none pile up. */
    void sendIfDue(Supplier<A> response) {
        if (System.nanoTime() - nextSend >= 0 && responses.isReady()) {
            nextSend = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LOOK_AGAIN_MILLIS);
            responses.onNext(response.get());
        }
    }

    void checkAlive() throws IOException {
        if (responses.isCancelled() || topic.owner().ended().isDone()) {
            throw new IOException("topic " + topic.owner().definition().name() + " is restarting");
        }
    }

    void pause() throws IOException {
        checkAlive();
        Pause.millis(LOOK_AGAIN_MILLIS);
    }
}
